"""Tables with a column for each language: parallel text, and lists of phrases."""

import re
from collections.abc import Iterable
from pathlib import Path

from csasr.data.entries import Problem
from csasr.data.formats.delimited import read_rows
from csasr.errors import CsasrError

Row = tuple[str, dict[str, str]]
"""A row's place, `file:line`, and its cells by column."""

_LANGUAGE = re.compile("(?!id$)[a-z]{2,3}")


def read_table(path: Path) -> tuple[tuple[str, ...], list[Row]]:
    """Return the languages that head a table's columns, and its rows."""
    problems: list[Problem] = []
    wanted = "two or more languages, such as 'ta' and 'en'"
    rows = []
    for place, pairs in read_rows(path, lambda cells: len(_languages(cells)) > 1, problems, wanted):
        cells = {_column(name): cell for name, cell in pairs if name.strip()}
        if len(cells) < sum(bool(name.strip()) for name, _ in pairs):
            raise CsasrError(f"{path}: two columns have the same name. Rename one.")
        rows.append((place, cells))
    if problems:
        raise CsasrError(problems[0].detail)
    if not rows:
        raise CsasrError(f"{path}: nothing stands under the header. Add some rows.")
    return _languages(dict.fromkeys(name for _, cells in rows for name in cells)), rows


def _languages(header: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(_LANGUAGE.fullmatch, map(_column, header)))


def _column(name: str) -> str:
    """`TA_EN` is `ta-en`."""
    return re.sub(r"[\W_]+", "-", name.strip().lower())
