"""Clean speech to a telephone call, drawn anew each time that an utterance is read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from csasr.audio.reading import SAMPLE_RATE, Samples, resample
from csasr.data.codecs import transcode
from csasr.data.config import AugmentConfig
from csasr.data.effects import add_codec_noise, band_limit, equalise, lose_packets, reverberate
from csasr.data.noise import NoiseBank, add_noise

_EQUALISER_BANDS = 7
_NO_LINE = {"band_limit_prob": 0, "switch_noise_prob": 0, "codec_prob": 0, "packet_loss_prob": 0}


class Timing(NamedTuple):
    """All that decides an augmented utterance's length."""

    speed: float
    before: int  # Samples of pause.
    after: int


class Augmenter:
    """Applies effects in the order of a call: talker, room, handset, codec, network."""

    def __init__(self, config: AugmentConfig, rate: int = SAMPLE_RATE) -> None:
        """Wide-band audio has been on no telephone line, so it is spared a line's effects."""
        self.config = config if rate == SAMPLE_RATE else config.model_copy(update=_NO_LINE)
        self.rate = rate
        self._noise = NoiseBank(config.noise_dir, config.noise_excluded)

    def __call__(
        self,
        samples: Samples,
        rng: np.random.Generator,
        switch_points: Sequence[float] = (),
        timing: Timing | None = None,
    ) -> Samples:
        """Return new mono samples in [-1, 1], which depend only on the arguments.

        `switch_points` are in seconds of the input. Only speed and pauses move anything in time.
        They are drawn too, unless `timing` gives them.
        """
        config, length = self.config, len(samples)
        if length == 0:
            return samples.copy()
        speed, before, after = timing or self.draw_timing(rng)
        if speed != 1:
            samples = resample(samples, self.rate * speed, self.rate)
        switch_points = [
            seconds * len(samples) / length + before / self.rate for seconds in switch_points
        ]
        if before or after:
            samples = np.pad(samples, (before, after))
        if rng.random() < config.equalise_prob:
            samples = equalise(samples, config.equalise_db * rng.uniform(-1, 1, _EQUALISER_BANDS))
        if rng.random() < config.reverb_prob:
            samples = reverberate(samples, rng.uniform(*config.reverb_rt60), rng, self.rate)
        if rng.random() < config.noise_prob:
            noise = self._noise.draw(len(samples), rng)
            noise = resample(noise, SAMPLE_RATE, self.rate)[: len(samples)]
            samples = add_noise(samples, noise, rng.uniform(*config.noise_snr_db))
        if rng.random() < config.band_limit_prob:
            band = rng.uniform(*config.band_low_hz), rng.uniform(*config.band_high_hz)
            samples = band_limit(samples, *band)
        gain_db = rng.uniform(*config.gain_db) if rng.random() < config.gain_prob else 0
        samples = samples * np.float32(10 ** (gain_db / 20))
        for seconds in switch_points:
            if rng.random() < config.switch_noise_prob:
                window = self._window_around(seconds)
                snr_db = rng.uniform(*config.switch_noise_snr_db)
                samples[window] = add_codec_noise(samples[window], snr_db, rng)
        if rng.random() < config.codec_prob:
            samples = transcode(samples, self._draw_codec(rng))
        if rng.random() < config.packet_loss_prob:
            samples = lose_packets(samples, rng.uniform(*config.packet_loss_rate), rng)
        return np.clip(samples, -1, 1, out=samples)

    def draw_timing(self, rng: np.random.Generator) -> Timing:
        config, before, after = self.config, 0, 0
        speed = rng.uniform(*config.speed) if rng.random() < config.speed_prob else 1.0
        if rng.random() < config.pause_prob:
            before, after = rng.integers(int(config.pause_seconds * self.rate) + 1, size=2)
        return Timing(speed, before, after)

    def _window_around(self, seconds: float) -> slice:
        half = self.config.switch_noise_window / 2
        start, end = (max(0, round((seconds + side) * SAMPLE_RATE)) for side in (-half, half))
        return slice(start, end)

    def _draw_codec(self, rng: np.random.Generator) -> str:
        codecs = sorted(self.config.codecs)
        weights = np.array([self.config.codecs[codec] for codec in codecs])
        return codecs[rng.choice(len(codecs), p=weights / weights.sum())]
