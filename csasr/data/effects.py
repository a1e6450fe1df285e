"""What rooms and telephone lines do to mono 8 kHz speech. No effect here moves it in time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft

from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.data.codecs import transcode
from csasr.data.noise import add_noise, energy

PACKET_LENGTH = SAMPLE_RATE // 50

_MEAN_BURST_PACKETS = 2
_DIRECT_TO_ECHO_DB = (0, 12)
# Room for a filter to ring in, so that the end of a signal does not wrap round to its start.
_RINGING = 400


def reverberate(
    samples: Samples, rt60: float, rng: np.random.Generator, rate: int = SAMPLE_RATE
) -> Samples:
    """Add a diffuse echo that falls by 60 dB in `rt60` seconds, keeping the level."""
    length = round(rt60 * rate)
    decay = np.exp(np.linspace(0, np.log(1e-3), length, dtype=np.float32))
    response = rng.standard_normal(length, dtype=np.float32) * decay
    response[0] = energy(response[1:]) ** 0.5 * 10 ** (rng.uniform(*_DIRECT_TO_ECHO_DB) / 20)
    response /= energy(response) ** 0.5
    size = next_fast_len(len(samples) + length, real=True)
    return irfft(rfft(samples, size) * rfft(response, size), size)[: len(samples)]


def band_limit(samples: Samples, low_hz: float, high_hz: float) -> Samples:
    """Filter with zero phase and Butterworth slopes, 3 dB down at the two edges."""
    return _filter(
        samples, lambda hertz: ((1 + (low_hz / hertz) ** 8) * (1 + (hertz / high_hz) ** 48)) ** -0.5
    )


def equalise(samples: Samples, gains_db: NDArray[np.float64]) -> Samples:
    """Filter with zero phase, by gains at evenly spaced frequencies over the whole band."""
    knots = np.linspace(0, SAMPLE_RATE / 2, len(gains_db))
    return _filter(samples, lambda hertz: 10 ** (np.interp(hertz, knots, gains_db) / 20))


def _filter(
    samples: Samples, response: Callable[[NDArray[np.float64]], NDArray[np.float64]]
) -> Samples:
    size = next_fast_len(len(samples) + _RINGING, real=True)
    gains = response(np.maximum(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), 1)).astype(np.float32)
    return irfft(rfft(samples, size) * gains, size)[: len(samples)]


def lose_packets(samples: Samples, rate: float, rng: np.random.Generator) -> Samples:
    """Lose about `rate` of the 20 ms packets, in bursts.

    A receiver either plays silence in their place, or repeats the last packet, fading.
    """
    received = samples.copy()
    count = len(samples) // PACKET_LENGTH
    packets = received[: count * PACKET_LENGTH].reshape(count, PACKET_LENGTH)
    fade = np.float32(rng.choice([0, 0.6]))
    for first in np.flatnonzero(rng.random(count) < rate / _MEAN_BURST_PACKETS):
        for lost in range(first, min(first + rng.geometric(1 / _MEAN_BURST_PACKETS), count)):
            packets[lost] = fade * packets[lost - 1] if lost else 0
    return received


def add_codec_noise(samples: Samples, snr_db: float, rng: np.random.Generator) -> Samples:
    """Add G.711's own quantisation error, raised to `snr_db` and faded at both ends.

    Unlike background noise, it follows the level of the speech from sample to sample.
    """
    peak = float(np.abs(samples).max(initial=0))
    if peak < 1e-9:
        return samples
    # At its own level, audio that has been through G.711 would come back without error.
    scaled = samples * np.float32(rng.uniform(0.3, 0.9) / peak)
    error = transcode(scaled, "g711-ulaw") - scaled
    fade = np.minimum(4 * np.hanning(len(samples)), 1).astype(np.float32)
    return add_noise(samples, error * fade, snr_db)
