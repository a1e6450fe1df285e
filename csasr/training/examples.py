"""Cuts with their words and tokens, and the choice of those that can be trained on."""

import logging
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, overload

import numpy as np
from lhotse import MonoCut
from numpy.typing import NDArray

from csasr.data.cut_table import CutTable
from csasr.errors import CsasrError
from csasr.text.memo import memo
from csasr.text.normalise import UNINTELLIGIBLE, normalise
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import TaggedWord, readings_of, spoken_readings
from csasr.text.tokenizer import Tokenizer
from csasr.training.viterbi import frames_needed

logger = logging.getLogger(__name__)

MAX_SECONDS = 30
_TOLERATED_SHORT_SHARE = 0.005
_LOWEST_FRAME_RATE = 25
# In its sentence a word may get another language, and so more tokens than it has alone.
_MARGIN = 1.25

ROW = np.dtype(
    [
        ("key", np.uint32),  # A hash of the cut's id.
        ("seconds", np.float64),
        ("frames", np.int32),  # That its tokens need. Where they fit with ease, an estimate.
        ("unintelligible", np.bool_),
        ("unsure", np.bool_),  # Whether it may have been said in several ways.
    ]
)


@dataclass(frozen=True)
class Example:
    """A cut, and the ways in which its text may have been said. The first is trained on."""

    cut: MonoCut
    readings: Sequence[Sequence[TaggedWord]]
    switch_points: Sequence[float] = ()

    def target(self, tokenizer: Tokenizer) -> list[int]:
        return _target(self.readings[0], tokenizer)


class Examples(Sequence[Example]):
    """Examples that are made when asked for. Their `rows` tell enough to plan an epoch."""

    def __init__(self, make: Callable[[int], Example], rows: NDArray[Any]) -> None:
        self._make, self.rows = make, rows

    @staticmethod
    def of(examples: Sequence[Example], tokenizer: Tokenizer) -> "Examples":
        if isinstance(examples, Examples):
            return examples
        rows = [
            (
                key_of(one.cut.id),
                one.cut.duration,
                frames_needed(one.target(tokenizer)),
                any(word == UNINTELLIGIBLE for word, _ in one.readings[0]),
                len(one.readings) > 1,
            )
            for one in examples
        ]
        return Examples(examples.__getitem__, np.array(rows, ROW))

    def take(self, chosen: NDArray[Any] | slice) -> "Examples":
        numbers = np.arange(len(self))[chosen]
        return Examples(lambda number: self[numbers[number]], self.rows[chosen])

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> list[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | list[Example]:
        numbers = range(len(self))[index]
        return self._make(numbers) if isinstance(numbers, int) else list(map(self._make, numbers))


def key_of(cut_id: str) -> int:
    return zlib.crc32(cut_id.encode())


def make_examples(cuts: Iterable[MonoCut], spelling: SpellingTable) -> list[Example]:
    return [Example(cut, spoken_readings(cut.supervisions[0].text, spelling)) for cut in cuts]


def lazy_examples(cuts: CutTable, spelling: SpellingTable, tokenizer: Tokenizer) -> Examples:
    """`make_examples` for a corpus of any size. Most rows come from what each word needs alone."""
    unsure: set[str] = set()

    @memo
    def frames_of(word: str) -> int:
        readings = readings_of([word], 2, tokenizer.tokens.languages)
        if len(readings) > 1:
            unsure.add(word)
        targets = (_target(spelling.apply(reading), tokenizer) for reading in readings)
        return 1 + max(map(frames_needed, targets))  # One for a tag or a blank.

    def rows() -> Iterator[tuple[int, float, int, bool, bool]]:
        for cut_id, seconds, text in cuts.outline():
            words = normalise(text)
            frames = sum(map(frames_of, words))
            if _MARGIN * frames > seconds * _LOWEST_FRAME_RATE:
                frames = frames_needed(_target(spelling.apply(readings_of(words)[0]), tokenizer))
            waits = not unsure.isdisjoint(words)
            yield key_of(cut_id), seconds, frames, UNINTELLIGIBLE in words, waits

    return Examples(lambda n: make_examples([cuts[n]], spelling)[0], np.fromiter(rows(), ROW))


def choose_frame_rate(examples: Sequence[Example], tokenizer: Tokenizer) -> int:
    """Return 25 frames a second, or 50 if that leaves too many cuts too short for their tokens."""
    short = _too_short(Examples.of(examples, tokenizer).rows, 25).sum()
    return 25 if short <= _TOLERATED_SHORT_SHARE * len(examples) else 50


def trainable(
    examples: Sequence[Example], tokenizer: Tokenizer, frame_rate: int
) -> tuple[Examples, dict[str, list[str]]]:
    """Return the examples to train on, and the ids of the others by cause."""
    examples = Examples.of(examples, tokenizer)
    kept, skipped, rows = np.ones(len(examples), bool), {}, examples.rows
    for cause, flawed in {
        "an empty transcript": rows["frames"] == 0,
        "unintelligible speech": rows["unintelligible"],
        f"over {MAX_SECONDS} s of audio": rows["seconds"] > MAX_SECONDS,
        "more tokens than frames": _too_short(rows, frame_rate),
    }.items():
        if ids := [example.cut.id for example in examples.take(kept & flawed)]:
            skipped[cause] = ids
        kept &= ~flawed
    causes = [f"{len(ids)} with {cause}, such as {ids[0]}" for cause, ids in skipped.items()]
    if not kept.any():
        raise CsasrError(f"No cut can be trained on: {'; '.join(causes)}.")
    if causes:
        logger.warning("Skipping cuts: %s.", "; ".join(causes))
    return examples.take(kept), skipped


def _target(words: Sequence[TaggedWord], tokenizer: Tokenizer) -> list[int]:
    return list(chain.from_iterable(tokenizer.encode(words)))


def _too_short(rows: NDArray[Any], frame_rate: int) -> NDArray[np.bool_]:
    return rows["frames"] > np.floor(rows["seconds"] * frame_rate)
