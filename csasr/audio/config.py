"""The settings of the filterbanks, shared by training, export and serving, and of the segmenter."""

from typing import Literal

from pydantic import Field, model_validator

from csasr.settings import Settings

SAMPLE_RATE = 8000
# The recipe also runs at 16 kHz, to compare with published figures. Calls are always 8 kHz.
SampleRate = Literal[8000, 16000]


class FbankConfig(Settings):
    """Kaldi log-mel filterbanks of samples in [-1, 1].

    The rest is fixed: 25 ms Povey windows every 10 ms, reflected edges and no dither.
    """

    sample_rate: SampleRate = 8000
    # Mel filters. From about 80 up, the lowest ones cover a single FFT bin.
    num_bins: int = Field(default=64, ge=8, le=80)
    # Edges of the lowest and the highest filter, in Hz.
    low_freq: float = Field(default=20.0, ge=0, le=500)
    high_freq: float = Field(default=3600.0, ge=3000)

    @model_validator(mode="after")
    def _check_band(self) -> "FbankConfig":
        if self.high_freq > self.sample_rate / 2:
            raise ValueError(f"high_freq is above half of the sample rate, {self.sample_rate} Hz")
        return self


class GateConfig(Settings):
    """Speech starts at the first of these probabilities, and goes on down to the second."""

    onset: float = Field(default=0.4, gt=0, lt=1)
    offset: float = Field(default=0.15, gt=0, lt=1)


class SegmenterConfig(GateConfig):
    """Where a channel is cut into segments. Times are in seconds."""

    # A pause this long ends a segment, and half of it is kept on each side of the speech.
    pause: float = Field(default=1.3, ge=0.2, le=4)
    max_length: float = Field(default=15.0, ge=8, le=20)
