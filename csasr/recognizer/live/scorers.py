"""Two ways from a turn's samples to the scores that a search reads, as the samples come.

A scorer serves one turn, and gives its frames in order, each once and for good. `feed` is told how
many of all the samples so far are `spare`: a pause's tail, of no use if the turn ends there.
"""

import numpy as np

from csasr.audio.levelling import gain_for, levelled
from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.runtime.onnx_model import OnnxModel
from csasr.runtime.streaming_model import StreamingModel
from csasr.runtime.windows import LogProbs

STEP = 1280
"""The samples that a stream takes at a time, unless a chunk decides."""

# A network may be late with a word's last token, so speech that is cut short gets silence after it.
_TAIL = 2400
# Seconds. Frames are kept only from the middle of a window, where they have context on both sides.
_BEFORE, _MIDDLE, _AFTER = 2, 3, 1
_PREVIEW_EVERY = 3 * STEP


class ChunkScorer:
    """For a causal network: each chunk goes through it once, in a batch with other calls'."""

    def __init__(self, model: StreamingModel) -> None:
        self.model, self.state = model, model.start()
        self._fed = self._spare = 0
        self._scored, self._early = -round(model.lag_seconds * SAMPLE_RATE), model.lag_frames
        self._offset, self._peak = np.float32(0), 0.0
        self._end: int | None = None

    @property
    def missing(self) -> int:
        return self.state.missing

    @property
    def is_due(self) -> bool:
        return self.missing <= 0 if self._end is None else self._scored < self._end

    def feed(self, samples: Samples, spare: int) -> None:
        if len(samples):
            self._offset = self._offset if self._fed else samples.mean()
            centred = samples - self._offset
            self._peak = max(self._peak, float(np.abs(centred).max()))
            self.state.feed(centred * gain_for(self._peak))
        self._fed, self._spare = self._fed + len(samples), spare

    def close(self) -> None:
        self._end = self._fed + (-self._spare or _TAIL)

    def begin_chunk(self) -> None:
        if self.missing > 0:
            self.state.feed(np.zeros(self.missing, np.float32))
        self._scored += round(self.model.chunk_seconds * SAMPLE_RATE)
        self.model.prepare(self.state)

    def end_chunk(self, scores: LogProbs) -> LogProbs:
        """Drop the frames that come before the turn's first, if the model has a lag."""
        kept, self._early = scores[self._early :], max(0, self._early - len(scores))
        return kept


class WindowScorer:
    """For a front end that is not causal: it hears overlapping windows on a fixed grid.

    Until a window is whole, `preview` gives scores that may yet change. They affect nothing else.
    """

    missing = STEP

    def __init__(self, model: OnnxModel, frame_rate: int) -> None:
        self._model, self._frame_rate = model, frame_rate
        self._samples: Samples = np.empty(0, np.float32)
        self._spare = self._first_frame = 0
        self._is_closed = self._is_done = False
        self._previewed, self._preview = 0, np.empty((0, 0), np.float32)

    @property
    def is_due(self) -> bool:
        return not self._is_done and (self._is_closed or self._is_whole)

    def feed(self, samples: Samples, spare: int) -> None:
        self._samples, self._spare = np.concatenate([self._samples, samples]), spare

    def close(self) -> None:
        self._is_closed = True

    def score(self) -> LogProbs:
        if not self._is_whole:
            self._is_done = True
            return self._open_frames()
        window = self._samples[: (_BEFORE + _MIDDLE + _AFTER) * SAMPLE_RATE]
        kept = slice(self._first_frame, (_BEFORE + _MIDDLE) * self._frame_rate)
        self._samples = self._samples[_MIDDLE * SAMPLE_RATE :]
        self._first_frame = _BEFORE * self._frame_rate
        log_probs = self._model.log_probs(levelled(window))
        self._previewed = (_BEFORE + _AFTER) * SAMPLE_RATE
        self._preview = log_probs[kept.stop :]
        return log_probs[kept]

    def preview(self) -> LogProbs | None:
        """Return the frames that are still open, if it is time for another look at them.

        Halfway through a pause it is, and the turn's end then costs no further pass.
        """
        new = self._wanted - self._previewed
        return self._open_frames() if new >= _PREVIEW_EVERY or (new and self._spare) else None

    @property
    def _wanted(self) -> int:
        return len(self._samples) - self._spare

    @property
    def _is_whole(self) -> bool:
        return self._wanted > (_BEFORE + _MIDDLE + _AFTER) * SAMPLE_RATE

    def _open_frames(self) -> LogProbs:
        if self._wanted != self._previewed:
            log_probs = self._model.log_probs(levelled(self._samples[: self._wanted]))
            self._previewed, self._preview = self._wanted, log_probs[self._first_frame :]
        return self._preview


Scorer = ChunkScorer | WindowScorer
