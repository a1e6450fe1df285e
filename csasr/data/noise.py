"""Background noise, generated or recorded, and mixing at a given signal-to-noise ratio."""

import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from csasr.audio.reading import SAMPLE_RATE, AudioError, Samples, read_blocks
from csasr.errors import CsasrError

logger = logging.getLogger(__name__)

# Recorded noise is held in memory: at most this much, in equal shares from at most so many files.
MAX_RECORDED_SECONDS = 3600
MAX_RECORDED_FILES = 720

_AUDIO_SUFFIXES = {".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a", ".amr", ".sph", ".aiff"}
_LOOP_LENGTH = 1 << 15
_LOOPS_OF_A_KIND = 32
_HERTZ = np.fft.rfftfreq(_LOOP_LENGTH, 1 / SAMPLE_RATE)


def add_noise(samples: Samples, noise: Samples, snr_db: float) -> Samples:
    """Add `noise`, of the same length, at a mean power `snr_db` below that of `samples`.

    Silence stays silent, and silent noise adds nothing. The result is not clipped.
    """
    noise_energy = energy(noise)
    if noise_energy == 0:
        return samples
    return samples + noise * np.float32(
        (energy(samples) / noise_energy) ** 0.5 / 10 ** (snr_db / 20)
    )


def energy(samples: Samples) -> float:
    """Return the sum of squares. `np.dot` would wake BLAS threads that training needs."""
    return float(np.einsum("i,i", samples, samples))


class NoiseBank:
    """Coloured noise, mains hum and babble, and the recordings under `folder` if there is one."""

    def __init__(self, folder: Path | None = None, excluded: Sequence[str] = ()) -> None:
        self._recorded = [] if folder is None else _read_folder(folder, excluded)

    def draw(self, length: int, rng: np.random.Generator) -> Samples:
        """Return `length` samples of one kind of noise, at no particular level."""
        if self._recorded and rng.random() < 0.5:
            loop = self._recorded[rng.integers(len(self._recorded))]
        else:
            kinds = (_coloured, _coloured, _babble, _babble, _hum)
            loop = kinds[rng.integers(len(kinds))](int(rng.integers(_LOOPS_OF_A_KIND)))
        start = rng.integers(len(loop))
        head = loop[start : start + length]
        return np.concatenate([head, np.resize(loop[: length - len(head)], length - len(head))])


@cache
def _coloured(seed: int) -> Samples:
    """Noise between brown and blue, with an uneven spectrum and a level that drifts."""
    rng = np.random.default_rng([0, seed])
    slope = np.maximum(_HERTZ, 100) ** rng.uniform(-1, 0.25)
    ripple = 10 ** (np.interp(_HERTZ, np.linspace(0, 4000, 12), rng.normal(0, 3, 12)) / 20)
    noise = irfft(rfft(rng.standard_normal(_LOOP_LENGTH)) * slope * ripple)
    return _unit_power(noise * _contour(rng.uniform(rng.random(), 1, 6)))


@cache
def _hum(seed: int) -> Samples:
    """Harmonics of 50 Hz or 60 Hz mains, over a little hiss."""
    rng = np.random.default_rng([1, seed])
    orders = np.arange(1, 40)
    bins = np.searchsorted(_HERTZ, orders * rng.choice([50, 50, 60]))
    spectrum = 0.001 * np.exp(2j * np.pi * rng.random(len(_HERTZ)))
    spectrum[bins] *= 1000 * rng.uniform(0.1, 1, len(orders)) / orders ** rng.uniform(0.5, 1.5)
    return _unit_power(irfft(spectrum))


@cache
def _babble(seed: int) -> Samples:
    """Three to six voices at once."""
    rng = np.random.default_rng([2, seed])
    voices = rng.choice(_LOOPS_OF_A_KIND, rng.integers(3, 7), replace=False)
    shifted = [np.roll(_voice(int(voice)), rng.integers(_LOOP_LENGTH)) for voice in voices]
    return _unit_power(np.sum(shifted, axis=0))


@cache
def _voice(seed: int) -> Samples:
    """Wordless syllables, four a second: glottal pulses through three formants."""
    rng = np.random.default_rng([3, seed])
    count = 16
    pitch = rng.uniform(90, 250) * _contour(rng.uniform(0.85, 1.15, count))
    pulses = np.diff(np.floor(np.cumsum(pitch) / SAMPLE_RATE), prepend=0)
    syllables = (pulses + rng.normal(0, 0.02, _LOOP_LENGTH)).reshape(count, -1)
    hertz = np.fft.rfftfreq(syllables.shape[1], 1 / SAMPLE_RATE)
    formants = rng.uniform([300, 900, 2400], [800, 2300, 3200], (count, 3))
    resonances = 1 / np.hypot(1, (hertz - formants[:, :, None]) / 60)
    tract = np.einsum("sfh,f->sh", resonances, [1, 0.5, 0.2])
    envelopes = np.hanning(syllables.shape[1]) * rng.uniform(0.1, 1, (count, 1))
    return _unit_power((irfft(rfft(syllables) * tract) * envelopes).ravel())


def _contour(knots: NDArray[np.float64]) -> NDArray[np.float64]:
    """Join evenly spaced values by lines, into one period of a loop."""
    positions = np.linspace(0, _LOOP_LENGTH, len(knots) + 1)
    return np.interp(np.arange(_LOOP_LENGTH), positions, np.append(knots, knots[0]))


def _unit_power(loop: NDArray[np.float64]) -> Samples:
    return ((loop - loop.mean()) / loop.std()).astype(np.float32)


def _read_folder(folder: Path, excluded: Sequence[str]) -> list[Samples]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in _AUDIO_SUFFIXES)
    paths = [path for path in paths if not any(map(path.match, excluded))]
    if len(paths) > MAX_RECORDED_FILES:
        logger.info("%s: using %d of %d noise files", folder, MAX_RECORDED_FILES, len(paths))
        paths = [paths[i * len(paths) // MAX_RECORDED_FILES] for i in range(MAX_RECORDED_FILES)]
    loops = []
    for path in paths:
        try:
            loops.append(_read_start(path, MAX_RECORDED_SECONDS * SAMPLE_RATE // len(paths)))
        except AudioError as error:
            logger.warning("Skipping noise %s", error)
    if not loops:
        raise CsasrError(f"{folder}: no usable audio. Set noise_dir to a folder of recordings.")
    return loops


def _read_start(path: Path, length: int) -> Samples:
    blocks = []
    for block in read_blocks(path):
        blocks.append(block[0, :length])
        length -= len(blocks[-1])
        if length == 0:
            break
    loop = np.concatenate(blocks)
    if not loop.any():
        raise AudioError(path, "silent audio", "it has no sound.")
    return loop
