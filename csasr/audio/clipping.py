"""Restoring the peaks that an overloaded line has cut off.

Speech has few strong cells in a spectrogram, and clipping adds many weak ones. So weak cells are
shrunk and the known samples put back, by turns. This is known as declipping by social sparsity.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from csasr.audio.reading import Samples

_NEAR_PEAK, _CLIPPED_SHARE = 0.9, 0.05
# G.711's last steps are this far apart.
_AT_LIMIT = 0.97
_HOP, _HOPS_A_WINDOW = 128, 4
_SIZE = _HOP * _HOPS_A_WINDOW
# Squares of overlapping windows add up to 1.
_WINDOW = (np.hanning(_SIZE + 1)[:-1] / np.sqrt(1.5)).astype(np.float32)
# The power below which a cell is dropped in each turn, for samples that peak at 1.
_THRESHOLDS = np.geomspace(1280, 1.28, 80, dtype=np.float32)


def is_clipped(centred: Samples) -> bool:
    """Tell whether far more samples lie near the peak than in any speech."""
    levels = np.abs(centred)
    return bool((levels > _NEAR_PEAK * levels.max()).mean() > _CLIPPED_SHARE)


def declipped(centred: Samples) -> Samples:
    """Return clipped samples with their likely peaks, scaled to reach no higher than before."""
    peak = np.abs(centred).max()
    heard, padding = centred / peak, (_SIZE, _SIZE + -len(centred) % _HOP)
    least = np.pad(np.where(heard <= _AT_LIMIT * heard.min(), -np.inf, heard), padding)
    most = np.pad(np.where(heard >= _AT_LIMIT * heard.max(), np.inf, heard), padding)
    guess = ahead = np.pad(heard, padding)
    for turn, threshold in enumerate(_THRESHOLDS):
        before, guess = guess, np.clip(_shrunk(ahead, threshold), least, most)
        ahead = guess + np.float32(turn / (turn + 4)) * (guess - before)
    return guess[_SIZE : _SIZE + len(centred)] * (peak / np.abs(guess).max())


def _shrunk(samples: Samples, threshold: np.float32) -> Samples:
    from scipy import fft  # It keeps to 32 bits, but is slow to import.

    cells = fft.rfft(sliding_window_view(samples, _SIZE)[::_HOP] * _WINDOW)
    power = cells.real**2 + cells.imag**2
    power[1:-1] = (power[:-2] + power[1:-1] + power[2:]) / 3
    windows = fft.irfft(cells * (1 - threshold / np.maximum(power, threshold))) * _WINDOW
    hops = np.zeros((len(samples) // _HOP, _HOP), np.float32)
    for nth, part in enumerate(np.hsplit(windows, _HOPS_A_WINDOW)):
        hops[nth : nth + len(part)] += part
    return hops.ravel()
