"""`csasr align`."""

import argparse
import json
import logging

from csasr.cli import options
from csasr.data.entries import Problem
from csasr.data.opening import open_cuts
from csasr.model.acoustic import AcousticModel
from csasr.recognizer.formats import ctm_lines
from csasr.runtime.named_models import open_model
from csasr.training.align import align_examples
from csasr.training.examples import make_examples

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_cuts(parser)
    options.add_model(parser)
    parser.add_argument("--format", choices=["json", "ctm"], default="json")


def run(args: argparse.Namespace) -> int:
    folder = open_model(args.model)
    model = AcousticModel.load(folder)
    dropped: list[Problem] = []
    rate = folder.info.config.fbank.sample_rate
    with open_cuts(args.source, args.set, dropped=dropped, rate=rate) as cuts:
        status = int(bool(dropped))
        examples = make_examples(cuts, folder.spelling)
        for example, alignment in zip(examples, align_examples(model, examples), strict=True):
            id = example.cut.id
            if alignment is None:
                logger.error("%s: the audio is too short for its words. Check its times.", id)
                status = 1
            elif args.format == "ctm":
                for line in ctm_lines(id, 0, alignment.transcript):
                    print(line)
            else:
                switches = [round(seconds, 3) for seconds in alignment.transcript.switch_points]
                row = {"id": id, **alignment.transcript.to_json(), "switch_points": switches}
                print(json.dumps(row, ensure_ascii=False))
    return status
