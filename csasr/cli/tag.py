"""`csasr tag`: a line of language codes for each line of text."""

import argparse
from pathlib import Path

from csasr.files import read_lines
from csasr.text.tagger import tag_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="UTF-8 text (default: standard input)"
    )


def run(args: argparse.Namespace) -> int:
    for line in read_lines(Path("/dev/stdin" if args.file == "-" else args.file)):
        print(*tag_line(line))
    return 0
