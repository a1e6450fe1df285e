"""A channel's recent audio, with what the speech detector made of it."""

import numpy as np

from csasr.audio.activity import FRAME, Activity, SpeechDetector
from csasr.audio.config import GateConfig
from csasr.audio.reading import Samples
from csasr.audio.segmenter import Segment, SpeechGate

_WIDTH = np.float32().itemsize


class Tape:
    """Places count samples from the start of the call.

    Attributes:
        end: The place after the last sample.
        judged: The place up to which the detector has heard it.
        onset: Where the open turn's speech began, or None between turns.
        speech_end: Where speech was last heard.
    """

    def __init__(self, config: GateConfig) -> None:
        self.detector, self._gate = SpeechDetector(), SpeechGate(config)
        self._start = self.end = self.judged = self.speech_end = 0
        self.onset: int | None = None
        self._samples = bytearray()  # It grows and shrinks without being copied.
        self._probabilities: list[float] = []

    def append(self, samples: Samples) -> Samples:
        """Return the whole frames that the detector has yet to hear."""
        self._samples += samples.data
        self.end += len(samples)
        return self.samples(self.judged, self.end - self.end % FRAME)

    def judge(self, activity: list[Activity]) -> None:
        """Take the detector's view of the frames that `append` returned."""
        for frame in activity:
            self._probabilities.append(frame.probability)
            self.judged += FRAME
            if self._gate(frame, self.onset is not None):
                self.onset = self.judged - FRAME if self.onset is None else self.onset
                self.speech_end = self.judged

    def skip(self, speech_end: int) -> None:
        """Go past the frames that `append` returned, as speech is known to reach this place."""
        frames = (self.end - self.judged) // FRAME
        self._probabilities += [0.0] * frames
        self.judged += frames * FRAME
        self.speech_end = max(self.speech_end, speech_end)

    def samples(self, start: int, end: int) -> Samples:
        first, stop = (_WIDTH * (place - self._start) for place in (start, end))
        return np.frombuffer(self._samples[first:stop], np.float32)

    def peak_probability(self, start: int) -> float:
        return max(self._probabilities[(start - self._start) // FRAME :], default=0.0)

    def segment(self, start: int, end: int) -> Segment:
        """Return the judged frames that cover this stretch."""
        first, stop = (start - self._start) // FRAME, -((self._start - end) // FRAME)
        activity = np.array(self._probabilities[first:stop], np.float32)
        start = self._start + first * FRAME
        return Segment(start, self.samples(start, start + len(activity) * FRAME), activity)

    def forget_before(self, place: int) -> None:
        frames = max(0, (min(place, self.judged) - self._start) // FRAME)
        self._start += frames * FRAME
        del self._samples[: _WIDTH * frames * FRAME], self._probabilities[:frames]
