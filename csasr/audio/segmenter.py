"""Cutting one channel at its pauses, as its samples arrive."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from csasr.audio.activity import FRAME, Activity, SpeechDetector, detect
from csasr.audio.config import SAMPLE_RATE, GateConfig, SegmenterConfig
from csasr.audio.reading import Samples


def _frames(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / FRAME)


_OVERLAP = _frames(3)
_MIN_LENGTH = _frames(3)
# A shorter gap in what the detector hears may lie inside a word.
_MIN_GAP = _frames(0.35)
# The detector can lose a voice in mid-sentence. So in an open segment, a frame that is about as
# loud as the voice needs only this probability.
_FAINT_HOPE, _VOICE_SMOOTHING = 0.05, 0.1


@dataclass(frozen=True, eq=False)
class Segment:
    """A stretch of a channel that may hold speech.

    Attributes:
        start: Its first sample's place in the channel.
        activity: The probability of speech in each `FRAME` of it.
        overlap: Where it had to end in mid-speech, the samples that the next segment repeats.
    """

    start: int
    samples: Samples
    activity: NDArray[np.float32]
    overlap: int = 0


class SpeechGate:
    """Decides, frame by frame, what counts as speech."""

    def __init__(self, config: GateConfig) -> None:
        self._onset, self._offset = config.onset, config.offset
        self._voice_energy, self._was_speech = 0.0, False

    def __call__(self, frame: Activity, in_segment: bool) -> bool:
        probability, energy = frame
        if probability >= self._onset:
            self._voice_energy += _VOICE_SMOOTHING * (energy - self._voice_energy)
            self._was_speech = True
        else:
            self._was_speech = in_segment and (
                (self._was_speech and probability >= self._offset)
                or (probability >= _FAINT_HOPE and energy >= self._voice_energy / 2)
            )
        return self._was_speech


class Segmenter:
    """Takes 8 kHz packets of any size. The segments do not depend on the packets' sizes."""

    def __init__(self, config: SegmenterConfig | None = None) -> None:
        config = config or SegmenterConfig()
        self._padding, self._max_length = _frames(config.pause / 2), _frames(config.max_length)
        self._detector, self._gate = SpeechDetector(), SpeechGate(config)
        self._unframed: Samples = np.empty(0, np.float32)
        self._start = 0
        self._frames: list[Samples] = []
        self._activity: list[float] = []
        self._is_speech: list[bool] = []

    def push(self, packet: Samples) -> list[Segment]:
        """Return the segments that end within these samples."""
        samples = np.concatenate([self._unframed, packet], dtype=np.float32)
        whole = len(samples) - len(samples) % FRAME
        self._unframed = samples[whole:]
        [activity] = detect({self._detector: samples[:whole]}).values()
        ended = map(self._step, samples[:whole].reshape(-1, FRAME), activity)
        return [segment for segment in ended if segment]

    def finish(self) -> list[Segment]:
        """End the channel, and return the segment that was still open, if any."""
        if not any(self._is_speech):
            return []
        quiet = self._is_speech[::-1].index(True)
        self._frames.append(self._unframed)
        return [self._cut(len(self._frames) - max(0, quiet + 1 - self._padding))]

    def _step(self, frame: Samples, activity: Activity) -> Segment | None:
        self._frames.append(frame)
        self._activity.append(activity.probability)
        self._is_speech.append(self._gate(activity, any(self._is_speech)))
        length = len(self._frames)
        if not any(self._is_speech):
            self._drop(max(0, length - self._padding))
            return None
        if not any(self._is_speech[-2 * self._padding :]):
            return self._cut(length - self._padding)
        if length < self._max_length:
            return None
        gap, middle = self._longest_gap()
        return self._cut(middle) if gap >= _MIN_GAP else self._cut(length, _OVERLAP)

    def _longest_gap(self) -> tuple[int, int]:
        """Return the length and the middle of the longest pause that leaves enough before it."""
        gaps, end = [(0, 0)], _MIN_LENGTH
        for is_speech, run in groupby(self._is_speech[_MIN_LENGTH:]):
            length = len(list(run))
            end += length
            if not is_speech:
                gaps.append((length, end - length // 2))
        return max(gaps)

    def _cut(self, end: int, overlap: int = 0) -> Segment:
        samples, activity = np.concatenate(self._frames[:end]), self._activity[:end]
        segment = Segment(self._start, samples, np.array(activity, np.float32), overlap * FRAME)
        self._drop(end - overlap)
        return segment

    def _drop(self, count: int) -> None:
        self._start += count * FRAME
        del self._frames[:count], self._activity[:count], self._is_speech[:count]
