"""A model's own words as labels, where it is sure of them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np

from csasr.labelling.phrases import Phrase, between_pauses, joined, quiet_frames
from csasr.recognizer.passages import HeardPassage
from csasr.results import Word

MIN_CONFIDENCE = 0.85


def label(passages: Iterable[HeardPassage], frame_shift: float) -> Iterator[Phrase]:
    """Yield each phrase with the mean confidence of its words."""
    for passage in passages:
        for start, end, words in between_pauses(
            _trimmed(passage, frame_shift), passage, frame_shift
        ):
            text, conf = " ".join(word.word for word in words), fmean(word.conf for word in words)
            yield Phrase(passage.channel, start, end, text, round(conf, 3))


def _trimmed(passage: HeardPassage, frame_shift: float) -> list[Word]:
    """Return the words without the pauses at their edges."""
    loud = passage.start + frame_shift * np.flatnonzero(~quiet_frames(passage, frame_shift))
    words = []
    for word in passage.transcript.words:
        first, last = np.searchsorted(loud + frame_shift / 2, [word.start, word.end])
        edges = (
            (loud[first], loud[last - 1] + frame_shift) if first < last else (word.start, word.end)
        )
        words.append(replace(word, start=float(edges[0]), end=float(edges[1])))
    return words


def judge_labels(phrases: Iterable[Phrase], min_confidence: float = MIN_CONFIDENCE) -> list[Phrase]:
    judged = (p if p.score >= min_confidence else replace(p, problem="doubtful") for p in phrases)
    return joined(judged, lower_is_worse=True)
