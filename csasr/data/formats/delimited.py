"""The rows of a CSV or TSV file, as spreadsheets and scripts write them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from csasr.data.entries import Problem
from csasr.errors import CsasrError
from csasr.lines import MAX_LINE_CHARACTERS, stream_lines

Cells = list[tuple[str, str]]

_DELIMITERS = "\t,;|"
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
# Lines that are searched for the header, which may stand under a title.
HEADER_LINES = 20


def read_rows(
    path: Path,
    is_header: Callable[[list[str]], bool],
    problems: list[Problem],
    wanted: str,
) -> Iterator[tuple[str, Cells]]:
    """Yield each row's place, `file:line`, and its (column, cell) pairs.

    The header shows which delimiter is used. Rows with too many cells go to `problems`.
    """
    lines = stream_lines(path)
    header_line, delimiter, header = _find_header(path, lines, is_header, wanted)
    for number, cells in _split(path, lines, header_line + 1, delimiter):
        place = f"{path}:{number}"
        if any(cell.strip() for cell in cells[len(header) :]):
            detail = (
                f"{place}: more cells than the header has. Quote text that holds {delimiter!r}."
            )
            problems.append(Problem(place, "malformed line", detail))
        elif any(cell.strip() for cell in cells) and cells != header:
            yield place, list(zip(header, cells, strict=False))


def _find_header(
    path: Path, lines: Iterator[str], is_header: Callable[[list[str]], bool], wanted: str
) -> tuple[int, str, list[str]]:
    first = ""
    for number, line in enumerate(islice(lines, HEADER_LINES), 1):
        first = first or line.strip()
        for delimiter in _DELIMITERS:
            cells = [_unquote(cell) for cell in line.split(delimiter)]
            if is_header(cells):
                if delimiter != "\t":
                    _, cells = next(_split(path, [line], number, delimiter))
                return number, delimiter, cells
    found = f"It starts with {first[:80]!r}" if first else "It is empty"
    raise CsasrError(f"{path}: no header names {wanted}. {found}.")


def _split(
    path: Path, lines: Iterable[str], first: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of each row, with the number of the line on which it starts."""
    if delimiter == "\t":
        # A bare quote in a transcript must not swallow the rows after it.
        for number, line in enumerate(lines, first):
            yield number, [_unquote(cell) for cell in line.split("\t")]
        return
    csv.field_size_limit(MAX_LINE_CHARACTERS)  # One cell may hold a whole call's transcript.
    ended = (line.rstrip() + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise CsasrError(
            f"{path}:{number}: not valid CSV ({error}). "
            'Put text that holds quotes in quotes, and double those inside: "say ""yes""".'
        ) from error


def _unquote(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell
