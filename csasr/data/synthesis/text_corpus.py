"""A training corpus from files of domain text."""

import hashlib
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from csasr.data.synthesis.corpus import UnspeakableError, synthesise
from csasr.data.synthesis.kokoro import KokoroPrompt
from csasr.data.synthesis.script import sentences
from csasr.files import read_lines

logger = logging.getLogger(__name__)

_SEEDS_APART = 1_000_000  # So that the copies of two seeds are all different.
_FIRST_GUESS = 8  # Seconds an utterance: more than usual, so as not to overshoot.


def read_sentences(paths: Sequence[Path]) -> tuple[list[str], int]:
    """Return the different sentences, and the number of lines that cannot be spoken.

    Each such line is named in a warning. The order is shuffled, but always alike, so that the
    first few are a fair sample.
    """
    found, refused = set(), 0
    for path in paths:
        for number, line in enumerate(read_lines(path), start=1):
            try:
                found.update(sentences(line) if line.strip() else [])
            except UnspeakableError as error:
                logger.warning("%s:%d: left out, as %s.", path, number, error)
                refused += 1
    return sorted(found, key=lambda text: hashlib.sha256(text.encode()).digest()), refused


def prompts_for(texts: Sequence[str], count: int, voices: Path, seed: int) -> list[KokoroPrompt]:
    """Go through the texts as often as it takes, with other speakers each time."""
    places = (divmod(at, len(texts)) for at in range(count))
    return [KokoroPrompt(texts[at], voices, seed * _SEEDS_APART + copy) for copy, at in places]


def speak_for(
    hours: float, texts: Sequence[str], folder: Path, voices: Path, seed: int, jobs: int | None
) -> tuple[list[dict[str, Any]], int]:
    """Return the fewest rows that last `hours`, and the number of prompts that were left out."""
    wanted = 3600 * hours
    count = math.ceil(wanted / _FIRST_GUESS)
    while True:
        rows = synthesise(prompts_for(texts, count, voices, seed), folder, jobs)
        ends = np.cumsum([row["seconds"] for row in rows])
        if not rows or ends[-1] >= wanted:
            return rows[: ends.searchsorted(wanted) + 1], count - len(rows)
        count = math.ceil(1.02 * count * wanted / ends[-1])
