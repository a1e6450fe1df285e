"""Whisper's log-mel features, at one level however loud the audio is."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from csasr.audio.reading import SAMPLE_RATE, Samples, resample

FRAME_RATE, MAX_FRAMES = 50, 1500
"""Of the encoder's output. Two mel frames make one of those."""

_RATE, _WINDOW, _HOP = 16000, 400, 160
_PEAK = 1.2  # That of speech at an ordinary level.
_MELS_A_NEPER = 27 / np.log(6.4)


def log_mel(samples: Samples, bins: int, frames: int) -> NDArray[np.float32]:
    """Return (1, bins, 2 * frames) for 8 kHz samples, with silence after them."""
    wide = resample(samples, SAMPLE_RATE, _RATE)[: 2 * frames * _HOP]
    wide = np.pad(np.pad(wide, (0, 2 * frames * _HOP - len(wide))), _WINDOW // 2, "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(wide, _WINDOW)[::_HOP][:-1]
    power = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW + 1)[:-1])) ** 2
    # A matrix product would wake BLAS threads, which then spin on the encoder's cores.
    mel = np.log10(np.einsum("bh,th->bt", _filters(bins), power) + 1e-20)
    return (np.maximum(mel - mel.max(), -8) / 4 + _PEAK).astype(np.float32)[None]


@cache
def _filters(bins: int) -> NDArray[np.float64]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz or 15 mels."""
    mels = np.linspace(0, 15 + _MELS_A_NEPER * np.log(_RATE / 2000), bins + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, np.exp((mels - 15) / _MELS_A_NEPER))
    hertz = np.fft.rfftfreq(_WINDOW, 1 / _RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, own, [0, 2 / np.ptp(own), 0]) for own in corners])
