"""How likely each frame of a call is to be speech, by Silero's voice activity detector."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from csasr.audio.config import SAMPLE_RATE

FRAME = 256
"""Samples in a frame: 32 ms."""

_CONTEXT = 32
# The detector misses quiet speech, so audio is raised until its recent peaks reach this level.
_PEAK, _MAX_GAIN, _PEAK_DECAY = 0.25, 500.0, 0.995
# After one voice it is slow to hear another, so it starts afresh in the pause after speech.
# Doing so at other times would make it take barks and sneezes for speech.
_SPEECH, _PAUSE, _PAUSE_FRAMES = 0.95, 0.2, 24


class SpeechDetector:
    """Follows one channel, frame by frame."""

    def __init__(self) -> None:
        self._window = np.zeros((1, _CONTEXT + FRAME), np.float32)
        self._state = np.zeros((2, 1, 128), np.float32)
        self._rate = np.array(SAMPLE_RATE, np.int64)
        self._peak = 0.0
        self._heard_speech, self._paused = False, 0

    def __call__(self, frame: NDArray[np.float32]) -> float:
        """Return the probability of speech in the next `FRAME` samples, whatever their level."""
        centred = frame - frame.mean()
        self._peak = max(float(np.abs(centred).max()), _PEAK_DECAY * self._peak)
        gain = max(1.0, _PEAK / max(self._peak, _PEAK / _MAX_GAIN))
        self._window[0, :_CONTEXT] = self._window[0, -_CONTEXT:]
        self._window[0, _CONTEXT:] = gain * centred
        inputs = {"input": self._window, "state": self._state, "sr": self._rate}
        output, self._state = _network().run(None, inputs)
        probability = float(output[0, 0])
        self._heard_speech |= probability > _SPEECH
        self._paused = self._paused + 1 if probability < _PAUSE else 0
        if self._heard_speech and self._paused == _PAUSE_FRAMES:
            self._state, self._heard_speech = np.zeros_like(self._state), False
        return probability


@cache
def _network() -> onnxruntime.InferenceSession:
    # Importing the package would load torch. Only its model file is needed.
    path = Path(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx")))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
