"""An utterance's runs of one language, placed in time by forced alignment."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from csasr.model.acoustic import AcousticModel
from csasr.text.spoken import TaggedWord
from csasr.training.align import align

# CTC's first and last tokens lie a little inside the speech.
_EDGE_FRAMES = 2


class Segment(NamedTuple):
    """Output frames from `start` up to `end`."""

    lang: str
    start: int
    end: int

    def padded(self, before: int, after: int, frames: int) -> "Segment":
        return Segment(self.lang, max(0, self.start - before), min(frames, self.end + after))

    def of(self, features: Tensor, stride: int) -> Tensor:
        return features[self.start * stride : self.end * stride]


class Runs(NamedTuple):
    """Segments that meet at the switch points and cover the utterance, and the words of each."""

    segments: list[Segment]
    words: list[list[TaggedWord]]
    speech: slice  # The frames from the first word to the last.

    @property
    def frames(self) -> int:
        return self.segments[-1].end

    @property
    def reading(self) -> list[TaggedWord]:
        return [word for run in self.words for word in run]

    def labels(self, languages: Sequence[str]) -> NDArray[np.int64]:
        """Return each frame's class: 0 for no speech, or else 1 + the language's index."""
        classes = {lang: number for number, lang in enumerate(languages, start=1)}
        labels = np.zeros(self.frames, np.int64)
        for lang, start, end in self.segments:
            labels[max(start, self.speech.start) : min(end, self.speech.stop)] = classes.get(
                lang, 0
            )
        return labels


def language_runs(words: Sequence[TaggedWord]) -> list[list[TaggedWord]]:
    return [list(run) for _, run in groupby(words, key=lambda word: word.lang)]


def align_runs(
    model: AcousticModel,
    features: Sequence[Tensor],
    readings: Sequence[Sequence[Sequence[TaggedWord]]],
) -> list[Runs | None]:
    """Return the runs of each cut's best reading, or None where the audio is too short for it."""
    found: list[Runs | None] = []
    rate = model.info.frame_rate
    for log_probs, own in zip(model.log_probs_of(features), readings, strict=True):
        if (alignment := align(model, log_probs, own)) is None:
            found.append(None)
            continue
        words, timed = language_runs(own[alignment.reading]), alignment.transcript
        bounds = [0, *(round(at * rate) for at in timed.switch_points), len(log_probs)]
        segments = [Segment(run[0].lang, *bounds[i : i + 2]) for i, run in enumerate(words)]
        first, last = round(timed.words[0].start * rate), round(timed.words[-1].end * rate)
        found.append(Runs(segments, words, slice(first - _EDGE_FRAMES, last + _EDGE_FRAMES)))
    return found
