"""The objects of a JSON-lines file, gzipped or not, or of a JSON array."""

import gzip
import json
import zlib
from collections.abc import Iterator
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from csasr.data.entries import Problem
from csasr.errors import CsasrError
from csasr.files import read_lines

Record = dict[str, Any]


def read_records(path: Path, problems: list[Problem]) -> Iterator[tuple[str, Record]]:
    """Yield each object with its place, `file:line`. Lines that hold none go to `problems`."""
    for place, value in _read_values(path):
        if isinstance(value, dict):
            yield place, value
        else:
            why = (
                f" ({value.msg}, column {value.colno})"
                if isinstance(value, JSONDecodeError)
                else ""
            )
            problems.append(Problem(place, "malformed line", f"{place}: not a JSON object{why}."))


def _read_values(path: Path) -> Iterator[tuple[str, Any]]:
    lines = _read_gzipped_lines(path) if path.suffix.lower() == ".gz" else read_lines(path)
    if next((line for line in lines if line.strip()), "").lstrip().startswith("["):
        try:
            items = json.loads("\n".join(lines))
        except JSONDecodeError as error:
            raise CsasrError(f"{path}:{error.lineno}: not valid JSON: {error.msg}.") from error
        yield from ((f"{path}, item {number}", item) for number, item in enumerate(items, 1))
        return
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield f"{path}:{number}", json.loads(line.strip(), strict=False)
            except JSONDecodeError as error:
                yield f"{path}:{number}", error


def _read_gzipped_lines(path: Path) -> list[str]:
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as file:
            return [line.removesuffix("\n") for line in file]
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise CsasrError(f"{path}: cannot be read as gzipped UTF-8 text: {error}") from error
