"""Lists of hotwords. A line is a phrase, then optionally a weight and pronunciations, by tabs."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.text.normalise import token_words

MAX_LETTERS = 100
MAX_WEIGHT = 100
MAX_PRONUNCIATIONS = 8

_BETWEEN_PRONUNCIATIONS = re.compile("[,;|]")
_QUOTED = re.compile('^"(.*)"$')
_WEIGHT_WITHOUT_TAB = re.compile(r"(\D[,;:|]\s*-?\d+|[,;:|]\s*-?\d+\.\d+)$")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x7f]")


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
    return parse_lines(hotword_lines(read_text(path)), str(path))


def hotword_lines(text: str) -> dict[int, str]:
    """Return the lines that hold a hotword, by their numbers."""
    lines = enumerate(text.split("\n"), start=1)
    return {number: line for number, line in lines if line.strip()[:1] not in ("", "#")}


def parse_lines(lines: Mapping[int, str], file_name: str) -> list[Hotword]:
    hotwords = []
    for number, line in lines.items():
        try:
            hotwords.append(parse_hotword(line))
        except CsasrError as error:
            raise CsasrError(f"{file_name}:{number}: {error}") from None
    return hotwords


def parse_hotword(line: str) -> Hotword:
    """Return the hotword on one line of a list."""
    cells = [_QUOTED.sub(r"\1", cell.strip()) for cell in line.strip().split("\t")]
    phrase, weight, *rest = *cells, ""
    if not weight and _WEIGHT_WITHOUT_TAB.search(phrase):
        raise CsasrError(
            f"'{phrase}' seems to end in a weight. Put a tab before the weight, or if the number "
            "is part of the phrase, add a tab and 1."
        )
    try:
        value = float(weight) if weight else 1.0
    except ValueError:
        raise CsasrError(
            f"'{weight}' after the tab is not a weight such as 2.5. Put one phrase on each "
            "line, with spaces between its words. A pronunciation goes after a second tab."
        ) from None
    said = filter(None, map(str.strip, _BETWEEN_PRONUNCIATIONS.split(",".join(rest))))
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
        if _CONTROL.search(text):
            raise CsasrError(
                f"{text!r} has a control character. Save the list as plain UTF-8 text."
            )
        if not any(map(spoken_parts, text.split())):
            raise CsasrError(f"'{text}' has no word in it. Remove it.")
    if not (math.isfinite(weight) and abs(weight) <= MAX_WEIGHT):
        raise CsasrError(
            f"'{phrase}' has the weight {weight:g}. Use one from -{MAX_WEIGHT} to {MAX_WEIGHT}: "
            "1 is the default, and 10 is strong."
        )
    if len(pronunciations) > MAX_PRONUNCIATIONS:
        raise CsasrError(f"'{phrase}' has over {MAX_PRONUNCIATIONS} pronunciations. Drop some.")
    return Hotword(" ".join(phrase.split()), float(weight), tuple(pronunciations))


def spoken_parts(token: str) -> list[str]:
    """Return the normalised words in a stretch without spaces. Brackets are only punctuation."""
    words = token_words(token.lower().strip("<>[]()"))
    return [word for word in words if len(word) > 1 or word.isalnum()]
