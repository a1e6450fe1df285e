"""Kaldi's log-mel filterbanks, without torch."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

from csasr.audio.config import SAMPLE_RATE, FbankConfig

# In samples at 8 kHz.
FRAME_LENGTH = 200
FRAME_SHIFT = 80

_MARGIN = (FRAME_LENGTH - FRAME_SHIFT) // 2  # Reflected samples before the first one.
_SAMPLE_BYTES = 4
_FFT_SIZE = 256
_PREEMPHASIS = np.float32(0.97)
_ENERGY_FLOOR = np.finfo(np.float32).eps
# Frames transformed at once: they stay in the CPU's cache, however long the input.
_BLOCK = 256


def compute_fbank(samples: NDArray[np.float32], config: FbankConfig) -> NDArray[np.float32]:
    """Return the (frames, bins) log-mel energies of mono samples, at 100 frames a second.

    Frame `t` is centred at `10 * t + 5` ms. Less than 5 ms gives no frame.
    """
    scale = config.sample_rate // SAMPLE_RATE
    length, shift, margin = scale * FRAME_LENGTH, scale * FRAME_SHIFT, scale * _MARGIN
    num_frames = (len(samples) + shift // 2) // shift
    if num_frames == 0:
        return np.empty((0, config.num_bins), dtype=np.float32)
    padded = np.pad(np.asarray(samples, np.float32), (margin, length), mode="symmetric")
    frames = sliding_window_view(padded, length)[::shift][:num_frames]
    blocks = range(0, num_frames, _BLOCK)
    return np.concatenate([_log_mel(frames[first : first + _BLOCK], config) for first in blocks])


class FbankStream:
    """The samples of one call that its next `frames` frames need. They move on by `shift`."""

    def __init__(self, frames: int, shift: int) -> None:
        self._window = _SAMPLE_BYTES * (FRAME_LENGTH + (frames - 1) * FRAME_SHIFT)
        self._shift = _SAMPLE_BYTES * shift * FRAME_SHIFT
        self._buffer = bytearray(_SAMPLE_BYTES * _MARGIN)
        self._started = False

    def feed(self, samples: NDArray[np.float32]) -> None:
        self._buffer += np.asarray(samples, np.float32).tobytes()

    @property
    def missing(self) -> int:
        """How many more samples the next frames need. With 0 or less, they can be made."""
        return (self._window - len(self._buffer)) // _SAMPLE_BYTES

    def peek(self) -> NDArray[np.float32]:
        """Return the samples at the middle of the next frames, 80 for each."""
        return np.frombuffer(self._buffer[: self._window], np.float32)[_MARGIN:-_MARGIN]

    def take(self) -> NDArray[np.float32]:
        window = np.frombuffer(self._buffer[: self._window], np.float32)
        if not self._started:
            window[:_MARGIN] = window[_MARGIN : 2 * _MARGIN][::-1]
            self._started = True
        del self._buffer[: self._shift]
        return window


def next_fbanks(streams: Sequence[FbankStream], config: FbankConfig) -> NDArray[np.float32]:
    """Return (streams, frames, bins), equal to `compute_fbank`'s, and move each stream on."""
    windows = np.array([stream.take() for stream in streams])
    # A product for each stream: one over all would round differently with their number.
    return _log_mel(sliding_window_view(windows, FRAME_LENGTH, axis=1)[:, ::FRAME_SHIFT], config)


def _log_mel(frames: NDArray[np.float32], config: FbankConfig) -> NDArray[np.float32]:
    energies = _power_spectra(frames, _fft_size(config)) @ _mel_filters(config)
    return np.log(np.maximum(energies, _ENERGY_FLOOR, out=energies), out=energies)


def _power_spectra(frames: NDArray[np.float32], size: int) -> NDArray[np.float32]:
    centred = frames - frames.mean(axis=-1, keepdims=True)
    # The first sample of a frame needs no pre-emphasis: the window is zero there.
    centred[..., 1:] -= _PREEMPHASIS * centred[..., :-1]
    centred *= _povey_window(frames.shape[-1])
    spectra = rfft(centred, size)
    return spectra.real**2 + spectra.imag**2


def _fft_size(config: FbankConfig) -> int:
    return _FFT_SIZE * config.sample_rate // SAMPLE_RATE


@cache
def _povey_window(length: int) -> NDArray[np.float32]:
    return (np.hanning(length) ** 0.85).astype(np.float32)


@cache
def _mel_filters(config: FbankConfig) -> NDArray[np.float32]:
    """Return (FFT bins, mel bins) triangles, evenly spaced on the mel scale."""
    low, high = np.log1p(np.array([config.low_freq, config.high_freq]) / 700)
    edges, width = np.linspace(low, high, config.num_bins + 2, retstep=True)
    mels = np.log1p(np.fft.rfftfreq(_fft_size(config), 1 / config.sample_rate) / 700)
    return np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / width).astype(np.float32)
