"""`csasr tag`: a line of language codes for each line of text."""

import argparse
import sys
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path

from csasr.errors import CsasrError
from csasr.lines import stream_lines
from csasr.text.tagger import tag_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="UTF-8 text (default: standard input)"
    )


def run(args: argparse.Namespace) -> int:
    for line in _standard_input() if args.file == "-" else stream_lines(Path(args.file)):
        print(*tag_line(line))
    return 0


def _standard_input() -> Iterator[str]:
    try:
        yield from TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CsasrError("standard input: not UTF-8 text. Convert it to UTF-8.") from error
