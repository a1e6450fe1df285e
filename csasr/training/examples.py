"""Cuts with their words and tokens, and the choice of those that can be trained on."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from lhotse import MonoCut

from csasr.errors import CsasrError
from csasr.text.normalise import UNINTELLIGIBLE
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import TaggedWord, spoken_readings
from csasr.text.tokenizer import Tokenizer
from csasr.training.viterbi import frames_needed

logger = logging.getLogger(__name__)

MAX_SECONDS = 30
_TOLERATED_SHORT_SHARE = 0.005


@dataclass(frozen=True)
class Example:
    """A cut, and the ways in which its text may have been said. The first is trained on."""

    cut: MonoCut
    readings: Sequence[Sequence[TaggedWord]]
    switch_points: Sequence[float] = ()

    def target(self, tokenizer: Tokenizer) -> list[int]:
        return list(chain.from_iterable(tokenizer.encode(self.readings[0])))


def make_examples(cuts: Iterable[MonoCut], spelling: SpellingTable) -> list[Example]:
    return [Example(cut, spoken_readings(cut.supervisions[0].text, spelling)) for cut in cuts]


def choose_frame_rate(examples: Sequence[Example], tokenizer: Tokenizer) -> int:
    """Return 25 frames a second, or 50 if that leaves too many cuts too short for their tokens."""
    short = sum(_too_short(example, tokenizer, 25) for example in examples)
    return 25 if short <= _TOLERATED_SHORT_SHARE * len(examples) else 50


def trainable(
    examples: Sequence[Example], tokenizer: Tokenizer, frame_rate: int
) -> tuple[list[Example], dict[str, list[str]]]:
    """Return the examples to train on, and the ids of the others by cause."""
    kept, skipped = [], defaultdict(list)
    for example in examples:
        words = [word for word, _ in example.readings[0]]
        if not words:
            skipped["an empty transcript"].append(example.cut.id)
        elif UNINTELLIGIBLE in words:
            skipped["unintelligible speech"].append(example.cut.id)
        elif example.cut.duration > MAX_SECONDS:
            skipped[f"over {MAX_SECONDS} s of audio"].append(example.cut.id)
        elif _too_short(example, tokenizer, frame_rate):
            skipped["more tokens than frames"].append(example.cut.id)
        else:
            kept.append(example)
    causes = [f"{len(ids)} with {cause}, such as {ids[0]}" for cause, ids in skipped.items()]
    if not kept:
        raise CsasrError(f"No cut can be trained on: {'; '.join(causes)}.")
    if causes:
        logger.warning("Skipping cuts: %s.", "; ".join(causes))
    return kept, dict(skipped)


def _too_short(example: Example, tokenizer: Tokenizer, frame_rate: int) -> bool:
    return frames_needed(example.target(tokenizer)) > int(example.cut.duration * frame_rate)
