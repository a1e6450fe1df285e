"""The sentences of the study: what is spoken for each set, and what the LM reads."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import regex

from csasr.files import read_lines
from csasr.text.normalise import normalise, script_of

# The first lines of each file are spoken for training. All of them are text for the LM.
TRAINING_LINES = {"everyday.txt": 600, "service.txt": 360, "english.txt": 120}
PUBLIC_TEXT = "common-voice-sentences/hi.txt", "all-cs/mixed_unique.train.txt"  # For the LM.
# Dev and test come from other files, of which nothing is spoken for training or read by the LM.
HELD_OUT_FILES = "everyday-city.txt", "everyday-talk.txt", "service-routine.txt"
PATTERN_WORDS = 4


def shuffled(lines: Iterable[str]) -> list[str]:
    """Return the lines in an order that other lines, added or removed, do not disturb."""
    return sorted(set(lines), key=lambda line: zlib.crc32(line.encode()))


def written_lines(path: Path, count: int | None = None) -> list[str]:
    """Return those of a file's first `count` shuffled lines that have no gap for a name."""
    return [line for line in shuffled(read_lines(path))[:count] if "<" not in line]


def unseen_sentences(written: Path, known: Iterable[str]) -> list[str]:
    lines = shuffled(line for name in HELD_OUT_FILES for line in written_lines(written / name))
    return new_patterns(lines, known, least_of_each=2)


def new_patterns(lines: Iterable[str], known: Iterable[str], least_of_each: int) -> list[str]:
    """Return mixed sentences that share no run of four words with `known`, or with each other.

    A gap for a name counts as one word, of neither language.
    """
    seen = {run for line in known for run in _runs(_words(line))}
    unseen = []
    for line in lines:
        words = _words(line)
        scripts = [script_of(word) for word in words]
        is_mixed = min(scripts.count("Latn"), scripts.count("Deva")) >= least_of_each
        is_plain = len(words) >= 6 and not regex.search(r"\d", line)
        if is_mixed and is_plain and seen.isdisjoint(runs := _runs(words)):
            unseen.append(line)
            seen |= runs
    return unseen


def _words(line: str) -> list[str]:
    return normalise(regex.sub("<name>|<place>", "0", line))


def _runs(words: list[str]) -> set[tuple[str, ...]]:
    starts = range(len(words) - PATTERN_WORDS + 1)
    return {tuple(words[at : at + PATTERN_WORDS]) for at in starts}
