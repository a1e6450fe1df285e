"""Lists of hotwords. A line is a phrase, then optionally a weight and pronunciations, after tabs."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from csasr.errors import CsasrError
from csasr.files import read_lines
from csasr.text.normalise import UNINTELLIGIBLE, normalise

MAX_LETTERS = 100
MAX_WEIGHT = 100
MAX_PRONUNCIATIONS = 8

_BETWEEN_PRONUNCIATIONS = re.compile("[\t,;|]")


class Hotword(NamedTuple):
    """A phrase as the user spelled it.

    Attributes:
        weight: Above 1, it is heard more readily. At 0 it is only spelled this way where it is
            recognised anyway. Below 0, a word of the vocabulary is discouraged.
        pronunciations: Other ways in which it is said, as respellings in either script.
    """

    phrase: str
    weight: float = 1.0
    pronunciations: tuple[str, ...] = ()


def read_hotwords(path: Path) -> list[Hotword]:
    """Return a file's hotwords in order. Blank lines and lines that start with `#` are skipped."""
    hotwords = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                hotwords.append(parse_hotword(line))
            except CsasrError as error:
                raise CsasrError(f"{path}:{number}: {error}") from None
    return hotwords


def parse_hotword(line: str) -> Hotword:
    """Return the hotword on one line of a list."""
    phrase, weight, rest = [*line.strip().split("\t", 2), "", ""][:3]
    try:
        value = float(weight) if weight.strip() else 1.0
    except ValueError:
        raise CsasrError(
            f"'{weight.strip()}' after the tab is not a weight such as 2.5. Put one phrase on each "
            "line, with spaces between its words. A pronunciation goes after a second tab."
        ) from None
    said = filter(None, map(str.strip, _BETWEEN_PRONUNCIATIONS.split(rest)))
    return checked(Hotword(phrase, value, tuple(said)))


def checked(hotword: Hotword) -> Hotword:
    """Return the hotword with single spaces between its words, or say what is wrong with it."""
    phrase, weight, pronunciations = hotword
    for text in (phrase, *pronunciations):
        if len(text) > MAX_LETTERS:
            raise CsasrError(
                f"'{text[:30]}...' has more than {MAX_LETTERS} characters. "
                "Give each hotword a line of its own."
            )
        if not set(normalise(text.lower())) - {UNINTELLIGIBLE}:
            raise CsasrError(f"'{text}' has no word in it. Remove it.")
    if not (math.isfinite(weight) and abs(weight) <= MAX_WEIGHT):
        raise CsasrError(
            f"'{phrase}' has the weight {weight:g}. Use one from -{MAX_WEIGHT} to {MAX_WEIGHT}: "
            "1 is the default, and 10 is strong."
        )
    if len(pronunciations) > MAX_PRONUNCIATIONS:
        raise CsasrError(f"'{phrase}' has over {MAX_PRONUNCIATIONS} pronunciations. Drop some.")
    return Hotword(" ".join(phrase.split()), float(weight), tuple(pronunciations))
