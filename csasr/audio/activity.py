"""How likely each frame of a call is to be speech, by Silero's voice activity detector."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view

from csasr.audio.reading import SAMPLE_RATE, Samples, resample

FRAME = 256
"""Samples in a frame: 32 ms."""

_CONTEXT = 32
_RATE = np.array(SAMPLE_RATE, np.int64)
# The detector misses both faint and clipped speech, so recent peaks are brought to one level.
# A peak fades by 7 dB a second, or loud ringing would hide a soft voice after it.
_PEAK, _MAX_GAIN, _PEAK_DECAY = 0.15, 300.0, 0.975
# After one voice it is slow to hear another, and it comes to take a monotonous one for background.
# So while speech is recent, it starts afresh every so many frames. Doing so at other times would
# make it take barks and sneezes for speech.
_SPEECH, _RECENT, _MAX_AGE = 0.95, 96, 48


class Activity(NamedTuple):
    """One frame's probability of speech, whatever its level, and its energy."""

    probability: float
    energy: float


class SpeechDetector:
    """Follows one channel. `detect` runs those of many channels together."""

    def __init__(self) -> None:
        self.context = np.zeros(_CONTEXT, np.float32)
        self.state = np.zeros((2, 128), np.float32)
        self._peak = 0.0
        self._age, self._since_speech = 0, _RECENT

    def gain(self, peak: float) -> float:
        """Return the gain for the next frame, which has this peak."""
        self._peak = max(peak, _PEAK_DECAY * self._peak)
        return _gain(self._peak)

    def is_stale_after(self, probability: float) -> bool:
        """Take the next frame's result, and tell whether the network must now start afresh."""
        self._age += 1
        self._since_speech = 0 if probability > _SPEECH else self._since_speech + 1
        if is_stale := self._age >= _MAX_AGE and self._since_speech < _RECENT:
            self._age = 0
        return is_stale


def detect(channels: Mapping[SpeechDetector, Samples]) -> dict[SpeechDetector, list[Activity]]:
    """Return the activity in each channel's next samples, which must be whole frames."""
    found: dict[SpeechDetector, list[Activity]] = {detector: [] for detector in channels}
    counts = {detector: len(samples) // FRAME for detector, samples in channels.items()}
    # Longest first, so that the channels with a frame left are always the first few.
    detectors = sorted(filter(counts.get, counts), key=counts.__getitem__, reverse=True)
    if not detectors:
        return found
    signal = np.zeros((len(detectors), _CONTEXT + counts[detectors[0]] * FRAME), np.float32)
    for row, detector in zip(signal, detectors, strict=True):
        row[:_CONTEXT] = detector.context
        row[_CONTEXT : _CONTEXT + counts[detector] * FRAME] = channels[detector]
    frames = signal[:, _CONTEXT:].reshape(len(detectors), -1, FRAME)
    frames -= frames.mean(axis=2, keepdims=True)
    peaks, energies = np.abs(frames).max(axis=2).tolist(), np.square(frames).mean(axis=2).tolist()
    state = np.stack([detector.state for detector in detectors], axis=1)
    for number in range(frames.shape[1]):
        gains = [detector.gain(peaks[row][number]) for row, detector in enumerate(detectors)]
        windows = signal[: len(detectors), number * FRAME : (number + 1) * FRAME + _CONTEXT]
        windows[:, _CONTEXT:] *= np.array(gains, np.float32)[:, None]
        inputs = {"input": windows, "state": state[:, : len(detectors)], "sr": _RATE}
        output, state = _network("silero_vad.onnx").run(None, inputs)
        for row, (probability,) in enumerate(output.tolist()):
            found[detectors[row]].append(Activity(probability, energies[row][number]))
            if detectors[row].is_stale_after(probability):
                state[:, row] = 0
        while detectors and counts[detectors[-1]] == number + 1:
            done = detectors.pop()
            done.context = windows[len(detectors), -_CONTEXT:].copy()
            done.state = state[:, len(detectors)].copy()
    return found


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
