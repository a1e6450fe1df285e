"""Settings of corpus preparation and of augmentation."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from csasr.audio.config import SampleRate
from csasr.settings import Settings

Codec = Literal["g711-ulaw", "g711-alaw", "gsm", "amr-nb", "g726", "opus"]


def _ascending(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("a range is [lowest, highest]")
    return bounds


_Range = AfterValidator(_ascending)
_Probability = Annotated[float, Field(ge=0, le=1)]
_Decibels = Annotated[float, Field(ge=-60, le=100)]
_Speed = Annotated[float, Field(ge=0.5, le=2)]
_Hertz = Annotated[float, Field(ge=1, le=4000)]
_ReverbTime = Annotated[float, Field(ge=0.01, le=3)]


class ConditionsConfig(Settings):
    """Each of `sets` is copied at each SNR, as `<set>-snr<dB>`, and put through the codec."""

    sets: list[str] = Field(default=["test"], min_length=1)
    snr_db: list[_Decibels] = Field(default=[-2.0, 5.0, 10.0, 15.0], min_length=1, max_length=50)
    codec: Codec = "g711-ulaw"
    noise_dir: Path | None = None  # As in `AugmentConfig`. Name noises that training does not use.


class PrepareConfig(Settings):
    sample_rate: SampleRate = 8000  # In a recipe, the same as `model.fbank.sample_rate`.
    # Shares of the speakers (or calls) that are held out where the corpus lacks that set.
    # 0 makes no such set.
    dev_fraction: float = Field(default=0.05, ge=0, le=0.25)
    test_fraction: float = Field(default=0.05, ge=0, le=0.25)
    # Keep only this much of train. The cuts of a smaller figure are all among a larger one's.
    train_hours: float | None = Field(default=None, gt=0)
    # Shorter and longer utterances are dropped, in seconds.
    min_duration: float = Field(default=0.1, ge=0.01)
    max_duration: float = Field(default=60.0, gt=0)
    # A segment that ends at most this many seconds past its recording is trimmed, not dropped.
    max_overrun: float = Field(default=1.0, ge=0)
    # The channel, from 0, for utterances that name none in a recording whose channels differ.
    channel: int | None = Field(default=None, ge=0)
    # Run the shell commands and fetch the URLs that a corpus names as its audio.
    allow_commands: bool = False
    conditions: ConditionsConfig | None = None
    # Keep train as Lhotse Shar shards, and not as a file for each cut.
    shards: bool = False

    @model_validator(mode="after")
    def _check_together(self) -> "PrepareConfig":
        if self.min_duration > self.max_duration:
            raise ValueError("min_duration is above max_duration")
        if self.conditions and self.sample_rate != 8000:
            raise ValueError("conditions pass through a telephone codec, so they need 8000 Hz")
        return self


class AugmentConfig(Settings):
    """Each effect has a probability per utterance, and draws evenly from its ranges."""

    # Tempo and pitch together, as a factor.
    speed_prob: _Probability = 0.6
    speed: Annotated[tuple[_Speed, _Speed], _Range] = (0.9, 1.1)

    # Up to this many seconds without speech, before the utterance and after it.
    pause_prob: _Probability = 0.3
    pause_seconds: float = Field(0.8, ge=0, le=4)

    # The colour of a voice or a microphone: a smooth random response within this many dB of flat.
    equalise_prob: _Probability = 0.5
    equalise_db: float = Field(9.0, ge=0, le=40)

    # Seconds in which a room's echo falls by 60 dB.
    reverb_prob: _Probability = 0.2
    reverb_rt60: Annotated[tuple[_ReverbTime, _ReverbTime], _Range] = (0.1, 0.6)

    # Background noise. Half of it comes from the recordings in `noise_dir`, if that is set.
    noise_prob: _Probability = 0.6
    noise_snr_db: Annotated[tuple[_Decibels, _Decibels], _Range] = (-2.0, 30.0)
    noise_dir: Path | None = None
    noise_excluded: tuple[str, ...] = ()  # Patterns of its files to leave for testing.

    # The edges of the line's pass band.
    band_limit_prob: _Probability = 0.3
    band_low_hz: Annotated[tuple[_Hertz, _Hertz], _Range] = (100.0, 400.0)
    band_high_hz: Annotated[tuple[_Hertz, _Hertz], _Range] = (3000.0, 3800.0)

    # A change of level. What it takes past full scale is clipped.
    gain_prob: _Probability = 0.8
    gain_db: Annotated[tuple[_Decibels, _Decibels], _Range] = (-18.0, 6.0)

    # Quantisation noise in a window of this many seconds. The probability is per switch point.
    switch_noise_prob: _Probability = 0.3
    switch_noise_snr_db: Annotated[tuple[_Decibels, _Decibels], _Range] = (0.0, 5.0)
    switch_noise_window: float = Field(default=0.2, ge=0.01, le=2)

    # One codec is drawn by these weights. G.711 is the commonest, and by far the quickest.
    codec_prob: _Probability = 0.7
    codecs: dict[Codec, Annotated[float, Field(ge=0)]] = Field(
        default={"g711-ulaw": 6, "g711-alaw": 6, "gsm": 1, "amr-nb": 1, "g726": 1, "opus": 1},
        validate_default=True,
    )

    # The share of 20 ms packets that are lost, in bursts.
    packet_loss_prob: _Probability = 0.15
    packet_loss_rate: Annotated[tuple[_Probability, _Probability], _Range] = (0.01, 0.08)

    # SpecAugment. A frequency mask covers at most this share of the bins.
    spec_augment_prob: _Probability = 0.9
    freq_masks: int = Field(default=2, ge=0, le=100)
    freq_mask_fraction: _Probability = 0.15
    # A time mask covers at most this share of the frames.
    time_masks: int = Field(default=3, ge=0, le=100)
    time_mask_fraction: _Probability = 0.05

    @model_validator(mode="after")
    def _check_channel(self) -> "AugmentConfig":
        if self.codec_prob and not any(self.codecs.values()):
            raise ValueError("no codec has a weight. To use none, set codec_prob to 0")
        if self.band_low_hz[1] >= self.band_high_hz[0]:
            raise ValueError("band_low_hz must lie below band_high_hz")
        return self
