"""Taking each party's faint copy out of the other's channel, so that it is transcribed once."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from csasr.audio.reading import Samples

_CHUNK = 2048
_MAX_DELAY = 2048
_TAPS = 16
# Only a chunk at least 10 dB below the other party's can be its copy.
_MAX_ENERGY_RATIO = 0.1
# A copy that is this share of a chunk's energy is subtracted, and at the next, it is all there is.
_SUBTRACT, _MUTE = 0.5, 0.9


def without_crosstalk(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Yield the same (2, samples) audio in other blocks, less cross-talk and echo of up to 0.25 s.

    A chunk changes only if a short filter of the other channel predicts it, which two different
    voices do not do.
    """
    past = _MAX_DELAY + _TAPS
    held = np.zeros((2, past), np.float32)
    for block in blocks:
        held = np.concatenate([held, block], axis=1)
        while held.shape[1] >= past + _CHUNK:
            yield _clean_both(held[:, : past + _CHUNK], past)
            held = held[:, _CHUNK:]
    if held.shape[1] > past:
        yield _clean_both(held, past)


def _clean_both(audio: Samples, past: int) -> Samples:
    return np.stack([_clean(audio[own, past:], audio[1 - own]) for own in (0, 1)])


def _clean(chunk: Samples, other: Samples) -> Samples:
    """Return `chunk` less what it has of `other`, which starts earlier and ends with it."""
    heard, source = chunk - chunk.mean(dtype=np.float64), other - other.mean(dtype=np.float64)
    energy = heard @ heard
    if len(chunk) < 8 * _TAPS or not 0 < energy < _MAX_ENERGY_RATIO * (source @ source):
        return chunk
    delayed = sliding_window_view(np.pad(source, (0, _TAPS)), len(chunk))
    size = 1 << len(source).bit_length()
    products = np.fft.irfft(np.fft.rfft(source, size) * np.fft.rfft(heard, size).conj())
    best = _TAPS + int(np.abs(products[_TAPS : len(source) - len(chunk) + 1]).argmax())
    if energy > _MAX_ENERGY_RATIO * (delayed[best] @ delayed[best]):
        return chunk
    taps = delayed[best - _TAPS // 2 : best + _TAPS // 2].copy()
    copy = np.linalg.lstsq(taps @ taps.T, taps @ heard, rcond=None)[0] @ taps
    share = copy @ copy / energy
    if share > _MUTE:
        return np.full_like(chunk, chunk.mean())
    return (chunk - copy).astype(np.float32) if share > _SUBTRACT else chunk
