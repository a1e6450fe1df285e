"""The one setting of the filterbanks, shared by training, export and serving."""

from pydantic import Field

from csasr.settings import Settings

SAMPLE_RATE = 8000


class FbankConfig(Settings):
    """Kaldi log-mel filterbanks of 8 kHz samples in [-1, 1].

    The rest is fixed: 25 ms Povey windows every 10 ms, reflected edges and no dither.
    """

    # Mel filters. From about 80 up, the lowest ones cover a single FFT bin.
    num_bins: int = Field(default=64, ge=8, le=80)
    # Edges of the lowest and the highest filter, in Hz.
    low_freq: float = Field(default=20.0, ge=0, le=500)
    high_freq: float = Field(default=3600.0, ge=3000, le=SAMPLE_RATE / 2)
