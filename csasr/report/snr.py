"""A rough signal-to-noise ratio, for a corpus that gives none."""

import numpy as np

from csasr.audio.reading import Samples

_FRAME = 256
_QUIET_PERCENTILE = 10
_LIMIT_DB = 60.0


def estimate_snr(samples: Samples) -> float | None:
    """Return the decibels by which the speech's mean power is above that of the quietest frames.

    It is too high for noise that comes and goes, and too low for speech without a pause.
    """
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    powers = frames.var(axis=1, dtype=np.float64)
    if not powers.any():
        return None
    noise = np.sort(powers)[len(powers) * _QUIET_PERCENTILE // 100]
    with np.errstate(divide="ignore"):
        decibels = 10 * np.log10(max(powers.mean() - noise, 0) / noise)
    return round(float(np.clip(decibels, -_LIMIT_DB, _LIMIT_DB)), 1)
