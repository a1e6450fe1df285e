"""The objects of a JSON-lines file, gzipped or not, or of a JSON array."""

import json
import re
from collections.abc import Iterator
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from csasr.data.entries import Problem
from csasr.errors import CsasrError
from csasr.lines import stream_lines

Record = dict[str, Any]

JSON_SUFFIX = re.compile(r"\.(jsonl|ndjson|json)(\.gz)?$", re.IGNORECASE)
# One without its pair could not be written as UTF-8 again.
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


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
    first = next((line for line in stream_lines(path) if line.strip()), "")
    if first.lstrip().startswith("["):
        items = _parse("\n".join(stream_lines(path)))
        if isinstance(items, JSONDecodeError):
            raise CsasrError(f"{path}:{items.lineno}: not valid JSON: {items.msg}.")
        yield from ((f"{path}, item {number}", item) for number, item in enumerate(items, 1))
        return
    for number, line in enumerate(stream_lines(path), 1):
        if line.strip():
            yield f"{path}:{number}", _parse(line.strip())


def _parse(text: str) -> Any:
    """Return the value, or why there is none."""
    try:
        value = json.loads(text, strict=False)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except JSONDecodeError as error:
        return error
    except (RecursionError, ValueError) as error:
        return JSONDecodeError(str(error)[:80], text, 0)
    return value
