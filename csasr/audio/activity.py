"""How likely each frame of a call is to be speech, by Silero's voice activity detector."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view

from csasr.audio.reading import SAMPLE_RATE, Samples, resample

FRAME = 256
"""Samples in a frame: 32 ms."""

_CONTEXT = 32
# The detector misses both faint and clipped speech, so recent peaks are brought to one level.
# A peak fades by 7 dB a second, or loud ringing would hide a soft voice after it.
_PEAK, _MAX_GAIN, _PEAK_DECAY = 0.15, 300.0, 0.975
# After one voice it is slow to hear another, and it comes to take a monotonous one for background.
# So while speech is recent, it starts afresh every so many frames. Doing so at other times would
# make it take barks and sneezes for speech.
_SPEECH, _RECENT, _MAX_AGE = 0.95, 96, 48


class SpeechDetector:
    """Follows one channel, frame by frame."""

    def __init__(self) -> None:
        self._window = np.zeros((1, _CONTEXT + FRAME), np.float32)
        self._state = np.zeros((2, 1, 128), np.float32)
        self._rate = np.array(SAMPLE_RATE, np.int64)
        self._peak = 0.0
        self._age, self._since_speech = 0, _RECENT

    def __call__(self, frame: Samples) -> float:
        """Return the probability of speech in the next `FRAME` samples, whatever their level."""
        centred = frame - frame.mean()
        self._peak = max(float(np.abs(centred).max()), _PEAK_DECAY * self._peak)
        self._window[0, :_CONTEXT] = self._window[0, -_CONTEXT:]
        self._window[0, _CONTEXT:] = _gain(self._peak) * centred
        inputs = {"input": self._window, "state": self._state, "sr": self._rate}
        output, self._state = _network("silero_vad.onnx").run(None, inputs)
        probability = float(output[0, 0])
        self._age += 1
        self._since_speech = 0 if probability > _SPEECH else self._since_speech + 1
        if self._age >= _MAX_AGE and self._since_speech < _RECENT:
            self._state, self._age = np.zeros_like(self._state), 0
        return probability


def second_opinion(samples: Samples) -> float:
    """Return the highest probability of speech in a whole clip, by Silero's network for 16 kHz.

    It is better than the one for 8 kHz at telling one word from babble, and worse in loud noise.
    """
    centred = samples - samples.mean()
    wide = resample(centred * np.float32(_gain(np.abs(centred).max())), SAMPLE_RATE, 16000)
    padded = np.pad(wide, (2 * _CONTEXT, 2 * FRAME))
    windows = sliding_window_view(padded, 2 * (_CONTEXT + FRAME))[:: 2 * FRAME].copy()
    state = np.zeros((1, 1, 128), np.float32)
    network = _network("silero_vad_16k_sequence.onnx")
    return float(network.run(None, {"input": windows, "h": state, "c": state})[0].max())


def _gain(peak: float) -> float:
    return _PEAK / max(peak, _PEAK / _MAX_GAIN)


@cache
def _network(name: str) -> onnxruntime.InferenceSession:
    # Importing the package would load torch. Only its model files are needed.
    path = Path(str(distribution("silero-vad").locate_file(f"silero_vad/data/{name}")))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
