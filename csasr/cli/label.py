"""`csasr label`."""

import argparse
from functools import partial
from pathlib import Path

from csasr.audio.folders import find_recordings
from csasr.cli import labelling_options
from csasr.errors import CsasrError
from csasr.labelling.confident import MIN_CONFIDENCE, judge_labels, label
from csasr.labelling.folder import write_segments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help="recordings, or folders of them")
    labelling_options.add_arguments(parser)
    parser.add_argument(
        "--min-confidence",
        type=float,
        default=MIN_CONFIDENCE,
        metavar="P",
        help="keep a phrase whose words have at least this mean (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.min_confidence <= 1:
        raise CsasrError(f"--min-confidence is from 0 to 1, not {args.min_confidence:g}.")
    recordings = [Path(recording.path) for recording in find_recordings(args.audio)]
    recognizer, key = labelling_options.open_recognizer(args)
    bias, shift = recognizer.compile_hotwords(args.hotwords), recognizer.model.info.frame_shift
    tally = write_segments(
        args.out,
        dict.fromkeys(recordings, key),
        lambda audio: label(recognizer.passages(audio, bias), shift),
        partial(judge_labels, min_confidence=args.min_confidence),
        marks={"labelled_by": "model"},
    )
    return labelling_options.finish(tally, args.out)
