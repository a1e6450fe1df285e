"""Stretches of a call between pauses, which are kept or set aside one by one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_opening

from csasr.audio.activity import FRAME
from csasr.audio.config import SAMPLE_RATE
from csasr.recognizer.passages import HeardPassage

# Seconds. A network fires somewhere inside a sound, so a shorter gap may be no pause at all.
_PAUSE, _PADDING = 0.3, 0.4
# A quiet frame has at most this probability of speech, and this share of the voice's energy.
_UNLIKELY, _FAINT = 0.3, 0.1
_LEAST_QUIET_FRAMES = 5
_LONGEST = 20


class _Timed(Protocol):
    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...


_T = TypeVar("_T", bound=_Timed)


@dataclass(frozen=True)
class Phrase:
    """Times are seconds of the recording.

    Attributes:
        score: A label's confidence, or the nats by which a transcript misfits.
        problem: Why it must not be trained on, if so.
    """

    channel: int
    start: float
    end: float
    text: str
    score: float
    speaker: str | None = None
    problem: str | None = None


def quiet_frames(passage: HeardPassage, frame_shift: float) -> NDArray[np.bool_]:
    """Tell which frames lie in pauses. A network may hold a token all through one."""
    segment = passage.segment
    energies = segment.samples[: len(segment.activity) * FRAME].reshape(-1, FRAME).var(axis=1)
    voice = np.average(energies, weights=segment.activity)
    quiet = (segment.activity < _UNLIKELY) & (energies < _FAINT * voice)
    quiet = binary_opening(quiet, np.ones(_LEAST_QUIET_FRAMES))
    seconds = passage.start + (np.arange(len(passage.log_probs)) + 0.5) * frame_shift
    own = (seconds * SAMPLE_RATE - segment.start) // FRAME
    return quiet[own.astype(int).clip(0, len(quiet) - 1)]


def between_pauses(
    sounds: Sequence[_T], passage: HeardPassage, frame_shift: float
) -> Iterator[tuple[float, float, Sequence[_T]]]:
    """Yield each run of a passage's sounds, with its start and end in the pauses around it."""
    gaps = (after.start - before.end for before, after in pairwise(sounds))
    bounds = [0, *(at for at, gap in enumerate(gaps, 1) if gap > _PAUSE), len(sounds)]
    middles = [(sounds[at - 1].end + sounds[at].start) / 2 for at in bounds[1:-1]]
    limits = [passage.start, *middles, passage.start + len(passage.log_probs) * frame_shift]
    for (first, last), (earliest, latest) in zip(pairwise(bounds), pairwise(limits), strict=True):
        if run := sounds[first:last]:
            start, end = run[0].start - _PADDING, run[-1].end + _PADDING
            yield round(max(start, earliest), 3), round(min(end, latest), 3), run


def joined(phrases: Iterable[Phrase], lower_is_worse: bool) -> list[Phrase]:
    """Join good phrases of one speaker that touch, and give each result its worst part's score."""
    segments: list[Phrase] = []
    for phrase in sorted(phrases, key=lambda phrase: (phrase.channel, phrase.start)):
        last = segments[-1] if segments else None
        if last and _continues(last, phrase):
            score = (min if lower_is_worse else max)(last.score, phrase.score)
            text = f"{last.text} {phrase.text}"
            segments[-1] = replace(last, end=phrase.end, text=text, score=score)
        else:
            segments.append(phrase)
    return sorted(segments, key=lambda segment: segment.start)


def _continues(first: Phrase, second: Phrase) -> bool:
    return (
        not (first.problem or second.problem)
        and (first.channel, first.speaker, first.end)
        == (second.channel, second.speaker, second.start)
        and second.end - first.start <= _LONGEST
    )
