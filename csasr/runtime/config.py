"""The shape of a model, which training and serving both read from its folder."""

from typing import Literal

from pydantic import Field, model_validator

from csasr.audio.config import SAMPLE_RATE, FbankConfig
from csasr.settings import Settings


class EncoderConfig(Settings):
    """A frozen pretrained encoder in place of filterbanks."""

    name: str = "openai/whisper-small"  # A Whisper model on the Hugging Face hub, or its folder.
    layers: int | None = Field(None, ge=1)  # How many of its layers to run. All, by default.


class ModelConfig(Settings):
    fbank: FbankConfig = FbankConfig()
    encoder: EncoderConfig | None = None
    # Pitch and speaking rate as inputs beside the filterbanks.
    prosody: bool = False
    # Output frames per second. Unset, it is 25 unless over 0.5% of cuts are then too short.
    frame_rate: Literal[25, 50] | None = None
    # A network that is trained in chunks gives each token after it has heard it. Its output is
    # moved back by this many seconds, so that words keep their times.
    lag: float = Field(0.0, ge=0, le=1)
    subsampling_channels: int = Field(32, ge=1, le=1024)
    dim: int = Field(256, ge=8, le=4096)
    blocks: int = Field(12, ge=1, le=100)
    heads: int = Field(4, ge=1)
    feed_forward: int = Field(1024, ge=8, le=32768)
    kernel: int = Field(15, ge=1, le=127)
    dropout: float = Field(0.1, ge=0, lt=1)
    # The share of input channels that each training cut goes without.
    input_dropout: float = Field(0.0, ge=0, lt=1)
    lid_blocks: tuple[int, ...] = (4, 8)  # A language head follows each of these blocks.
    inject_posteriors: bool = True
    # If set, equal pieces of different languages share an output, and a search counts the evidence
    # for the language with this weight.
    language_scale: float | None = Field(None, ge=0, le=1)

    @model_validator(mode="after")
    def _check_shape(self) -> "ModelConfig":
        if self.dim % self.heads:
            raise ValueError(f"dim ({self.dim}) must be a multiple of heads ({self.heads})")
        if self.prosody and self.encoder:
            raise ValueError("prosody goes with filterbanks, and not with a pretrained encoder")
        if self.fbank.sample_rate != SAMPLE_RATE and (self.prosody or self.encoder):
            raise ValueError("prosody and pretrained encoders need fbank.sample_rate 8000")
        if not all(1 <= block <= self.blocks for block in self.lid_blocks):
            raise ValueError(
                f"lid_blocks {list(self.lid_blocks)} must lie within the {self.blocks} blocks"
            )
        return self
