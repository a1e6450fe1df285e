"""`csasr align`."""

import argparse
import json
import logging

from tqdm import tqdm

from csasr.batching import batched
from csasr.cli import options
from csasr.cli.cpu import tune_for_decoding
from csasr.data.entries import Problem
from csasr.recognizer.formats import ctm_lines
from csasr.results import Transcript
from csasr.runtime.named_models import open_model

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_cuts(parser)
    options.add_model(parser)
    parser.add_argument("--format", choices=["json", "ctm"], default="json")


def run(args: argparse.Namespace) -> int:
    tune_for_decoding()
    from csasr.data.opening import open_cuts
    from csasr.model.acoustic import AcousticModel
    from csasr.training.align import CUTS_AT_ONCE, align_examples
    from csasr.training.examples import make_examples

    folder = open_model(args.model)
    model = AcousticModel.load(folder)
    dropped: list[Problem] = []
    rate = folder.info.config.fbank.sample_rate
    with open_cuts(args.source, args.set, dropped=dropped, rate=rate) as cuts:
        status = int(bool(dropped))
        for batch in batched(tqdm(cuts, "Aligning", unit="cut", disable=None), CUTS_AT_ONCE):
            alignments = align_examples(model, make_examples(batch, folder.spelling), quiet=True)
            for cut, alignment in zip(batch, alignments, strict=True):
                if alignment:
                    _print(cut.id, alignment.transcript, args.format)
                else:
                    logger.error(
                        "%s: the audio is too short for its words. Check its times.", cut.id
                    )
                    status = 1
    return status


def _print(id: str, transcript: Transcript, format: str) -> None:
    if format == "ctm":
        for line in ctm_lines(id, 0, transcript):
            print(line)
    else:
        switches = [round(seconds, 3) for seconds in transcript.switch_points]
        row = {"id": id, **transcript.to_json(), "switch_points": switches}
        print(json.dumps(row, ensure_ascii=False))
