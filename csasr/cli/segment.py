"""`csasr segment`."""

import argparse
import logging
from functools import partial
from pathlib import Path

from csasr.cli import labelling_options
from csasr.data.report import describe
from csasr.errors import CsasrError
from csasr.labelling.aligning import MAX_MISFIT, Aligner, judge_alignment
from csasr.labelling.folder import write_segments
from csasr.labelling.transcripts import read_transcripts

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        metavar="SOURCE",
        help="a corpus that `prepare` reads, with rough times or none; or a recording, or a folder "
        "of them, each with a .txt file of the same name",
    )
    labelling_options.add_arguments(parser)
    parser.add_argument(
        "--max-misfit",
        type=float,
        default=MAX_MISFIT,
        metavar="NATS",
        help="flag a phrase in which a word fits worse than this (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    transcripts, problems = read_transcripts(args.source)
    for line in describe("Dropped", problems):
        logger.error(line)
    if not transcripts:
        raise CsasrError(f"{args.source}: no recording has a transcript. Try `csasr label`.")
    recognizer, key = labelling_options.open_recognizer(args)
    aligner, bias = Aligner(recognizer.model), recognizer.compile_hotwords(args.hotwords)
    tally = write_segments(
        args.out,
        {audio: (key, lines) for audio, lines in transcripts.items()},
        lambda audio: aligner.align(recognizer.passages(audio, bias), transcripts[audio]),
        partial(judge_alignment, max_misfit=args.max_misfit),
        marks={},
    )
    return labelling_options.finish(tally, args.out) or int(bool(problems))
