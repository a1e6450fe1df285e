"""`csasr report`: an HTML page of the errors of one run, or of two compared."""

import argparse
import logging
from pathlib import Path

from csasr.errors import CsasrError
from csasr.report.config import MAX_UTTERANCES, ReportConfig
from csasr.report.page import write_report
from csasr.report.run import Run
from csasr.report.systems import System

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="RUN", help="a work folder of `csasr run`")
    parser.add_argument(
        "other", type=Path, nargs="?", metavar="OTHER_RUN", help="another, to compare with it"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the .html file")
    parser.add_argument("--method", metavar="NAME", help="whose errors to show (default: 1best)")
    parser.add_argument(
        "--other-method",
        metavar="NAME",
        help="the method to compare it with, in OTHER_RUN or else in RUN (default: the same)",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME", help="show only these held-out sets"
    )
    parser.add_argument(
        "--utterances",
        type=int,
        default=ReportConfig().utterances,
        metavar="N",
        help="how many of each set to show one by one (default: %(default)s)",
    )
    parser.add_argument("--no-audio", action="store_true", help="leave the callers' audio out")


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.utterances <= MAX_UTTERANCES:
        raise CsasrError(f"--utterances {args.utterances}: give from 0 to {MAX_UTTERANCES}.")
    if args.out.suffix.lower() not in (".html", ".htm") or args.out.is_dir():
        raise CsasrError(f"--out {args.out}: name a file that ends in .html.")
    first = Run.load(args.first)
    systems = [System(first, first.choose_method(args.method))]
    if args.other or args.other_method:
        other = Run.load(args.other) if args.other else first
        systems.append(System(other, other.choose_method(args.other_method or args.method)))
    config = ReportConfig(utterances=args.utterances, audio=not args.no_audio)
    write_report(args.out, systems, config, args.set)
    logger.info("Wrote %s", args.out)
    return 0
