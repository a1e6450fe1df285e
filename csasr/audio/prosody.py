"""Pitch and speaking rate for each filterbank frame, from the audio up to that frame's end."""

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.audio.config import SAMPLE_RATE
from csasr.audio.fbank import FRAME_SHIFT

PROSODY_WIDTH = 4

_WINDOW = 192
_MIN_LAG, _MAX_LAG = SAMPLE_RATE // 400, SAMPLE_RATE // 60
_SPAN = _WINDOW + _MAX_LAG + 1
_QUIET = 1e-9 * _WINDOW  # The energy of a window at -90 dB.
_VOICED = 0.6  # The least correlation.
# Multiples of the period correlate as well as it does, so the shortest lag this near the best wins.
_NEAR_BEST = 0.9
_MAX_STEP = 0.1  # A greater change of log pitch in one frame is an error, or a new syllable.
_REACH = 0.4  # Further from the mean log pitch, it is most often a formant that rings.
_SYLLABLE_DB = 3.0
_MEMORY = 100  # The running means span about this many voiced frames.

_STATE = np.dtype(
    [(name, np.float64) for name in ("count", "pitch", "mean_pitch", "rate", "extreme", "rising")]
)


class ProsodyTracker:
    """Follows one channel. However its frames are cut into calls, the features are the same."""

    def __init__(self) -> None:
        self._past = np.zeros(_SPAN - FRAME_SHIFT, np.float32)
        self._state = np.zeros(1, _STATE)
        self._state["rate"] = 5

    def __call__(self, samples: NDArray[np.float32], ahead: int = 0) -> NDArray[np.float32]:
        """Take the next samples, 80 for each frame, and return (frames, 4).

        The columns are voicing, from 0 to 1; log pitch less the talker's running mean, and its
        change since the last frame, both 0 where unvoiced; and syllables per voiced second.
        The last `ahead` frames are a look-ahead, with which the next call starts again.
        """
        samples = np.concatenate([self._past, samples], dtype=np.float32)
        track = track_pitch(samples)
        kept = len(track) - ahead
        self._past = samples[kept * FRAME_SHIFT :][: len(self._past)].copy()
        features = _follow(track[:kept], self._state)
        return np.concatenate([features, _follow(track[kept:], self._state.copy())])


def compute_prosody(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return a whole cut's features, a row for each of `compute_fbank`'s."""
    return ProsodyTracker()(np.pad(samples, (0, FRAME_SHIFT // 2)))


@numba.njit(cache=True, nogil=True, fastmath=True)
def track_pitch(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the pitch in Hz, its correlation and the level in dB, of 41 ms spans 10 ms apart.

    The correlation is that of the span's last 24 ms with the audio one period earlier.
    """
    track = np.empty((max(0, (len(samples) - _SPAN) // FRAME_SHIFT + 1), 3), np.float32)
    correlations = np.zeros(_MAX_LAG + 2, np.float32)
    for frame in range(len(track)):
        span = samples[frame * FRAME_SHIFT : frame * FRAME_SHIFT + _SPAN]
        energy = _correlate(span - span.mean(), correlations)
        period, height = _first_high_peak(correlations)
        track[frame, 0], track[frame, 1] = SAMPLE_RATE / period, height
        track[frame, 2] = 10 * np.log10(energy / _WINDOW)
    return track


@numba.njit(cache=True, nogil=True, fastmath=True)
def _correlate(span: NDArray[np.float32], correlations: NDArray[np.float32]) -> float:
    """Fill in the normalised cross-correlation at each lag, and return the window's energy."""
    window = span[-_WINDOW:]
    energy = float((window * window).sum()) + _QUIET
    for lag in range(_MIN_LAG - 1, _MAX_LAG + 2):
        earlier = span[_SPAN - _WINDOW - lag :]
        product, earlier_energy = np.float32(0), np.float32(_QUIET)
        for index in range(_WINDOW):
            product += window[index] * earlier[index]
            earlier_energy += earlier[index] * earlier[index]
        correlations[lag] = product / np.sqrt(energy * earlier_energy)
    return energy


@numba.njit(cache=True, nogil=True)
def _first_high_peak(correlations: NDArray[np.float32]) -> tuple[float, float]:
    """Return its lag and height, from a parabola through three lags. A height of 0 is no peak."""
    least = _NEAR_BEST * max(correlations[_MIN_LAG : _MAX_LAG + 1].max(), 0)
    for lag in range(_MIN_LAG, _MAX_LAG + 1):
        before, peak, after = correlations[lag - 1], correlations[lag], correlations[lag + 1]
        if before < peak >= after:
            # Rounding can leave a nearly flat peak with no curvature.
            offset = (after - before) / (2 * max((peak - before) + (peak - after), 1e-6))
            height = peak + offset * (after - before) / 4
            if height > least:
                return lag + offset, min(height, 1)
    return _MAX_LAG, 0


@numba.njit(cache=True, nogil=True)
def _follow(track: NDArray[np.float32], states: NDArray[np.void]) -> NDArray[np.float32]:
    features, state = np.zeros((len(track), PROSODY_WIDTH), np.float32), states[0]
    for frame, (hertz, voicing, level) in enumerate(track):
        pitch, voiced = np.log(hertz), voicing > _VOICED
        syllables = _starts_syllable(state, level, voiced)
        if voiced:
            state["count"] = min(state["count"] + 1, _MEMORY)
            state["mean_pitch"] += (pitch - state["mean_pitch"]) / state["count"]
            state["rate"] += (syllables * SAMPLE_RATE / FRAME_SHIFT - state["rate"]) / _MEMORY
            step = pitch - state["pitch"]
            features[frame, 1] = min(max(pitch - state["mean_pitch"], -_REACH), _REACH)
            features[frame, 2] = step if abs(step) < _MAX_STEP else 0
        state["pitch"] = pitch if voiced else 0
        features[frame, 0], features[frame, 3] = voicing, state["rate"]
    return features


@numba.njit(cache=True, nogil=True)
def _starts_syllable(state: np.void, level: float, voiced: bool) -> bool:
    """A syllable starts where the level, having fallen, rises into a voiced frame."""
    if state["rising"]:
        state["extreme"] = max(state["extreme"], level)
        if level < state["extreme"] - _SYLLABLE_DB:
            state["rising"], state["extreme"] = False, level
        return False
    state["extreme"] = min(state["extreme"], level)
    state["rising"] = voiced and level > state["extreme"] + _SYLLABLE_DB
    return bool(state["rising"])
