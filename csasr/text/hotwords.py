"""Lists of hotwords: a phrase on each line, then optionally a tab and a weight."""

import math
from pathlib import Path
from typing import NamedTuple

from csasr.errors import CsasrError
from csasr.files import read_lines
from csasr.text.normalise import normalise


class Hotword(NamedTuple):
    """A phrase as the user spelled it, and its weight if one was given."""

    phrase: str
    weight: float | None = None


def read_hotwords(path: Path) -> list[Hotword]:
    """Return a file's hotwords in order. Blank lines and lines that start with `#` are skipped."""
    hotwords = []
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        phrase, _, weight = line.strip().partition("\t")
        if not normalise(phrase):
            raise CsasrError(f"{path}:{number}: '{phrase}' has no word in it. Remove the line.")
        if weight and not _is_number(weight):
            raise CsasrError(
                f"{path}:{number}: '{weight.strip()}' after the tab is not a weight such as 2.5. "
                "Put one phrase on each line, with spaces between its words."
            )
        hotwords.append(Hotword(" ".join(phrase.split()), float(weight) if weight else None))
    return hotwords


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
