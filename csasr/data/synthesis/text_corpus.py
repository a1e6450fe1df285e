"""A training corpus from files of domain text."""

import hashlib
import logging
import math
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from csasr.data.synthesis.corpus import UnspeakableError
from csasr.data.synthesis.script import sentences
from csasr.files import read_lines

logger = logging.getLogger(__name__)

Rows = list[dict[str, Any]]

_SEEDS_APART = 1_000_000  # So that the copies of two seeds are all different.
_FIRST_GUESS = 8  # Seconds an utterance: more than usual, so as not to overshoot.


def read_sentences(paths: Sequence[Path], scripts: Collection[str]) -> tuple[list[str], int]:
    """Return the different sentences, and the number of lines that cannot be spoken.

    Each such line is named in a warning. The order is shuffled, but always alike, so that the
    first few are a fair sample.
    """
    found, refused = set(), 0
    for path in paths:
        for number, line in enumerate(read_lines(path), start=1):
            try:
                found.update(sentences(line, scripts) if line.strip() else [])
            except UnspeakableError as error:
                logger.warning("%s:%d: left out, as %s.", path, number, error)
                refused += 1
    return sorted(found, key=lambda text: hashlib.sha256(text.encode()).digest()), refused


def in_turns(texts: Sequence[str], count: int, seed: int) -> list[tuple[str, int]]:
    """Go through the texts as often as it takes, with another seed each time."""
    places = (divmod(at, len(texts)) for at in range(count))
    return [(texts[at], seed * _SEEDS_APART + copy) for copy, at in places]


def speak_for(hours: float, speak: Callable[[int], Rows]) -> tuple[Rows, int]:
    """Return the fewest rows that last `hours`, and the number of utterances that were left out.

    Args:
        speak: Gives the rows of the first so many utterances.
    """
    wanted = 3600 * hours
    count = math.ceil(wanted / _FIRST_GUESS)
    while True:
        rows = speak(count)
        ends = np.cumsum([row["seconds"] for row in rows])
        if not rows or ends[-1] >= wanted:
            return rows[: ends.searchsorted(wanted) + 1], count - len(rows)
        count = math.ceil(1.02 * count * wanted / ends[-1])
