"""Settings of the loss and the trainer."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from csasr.settings import Settings


class LossConfig(Settings):
    """Loss = CTC + lid_weight LID + lal_weight LAL + confidence_weight over-confidence."""

    lid_weight: float = Field(0.3, ge=0)
    lal_weight: float = Field(0.4, ge=0)
    # A batch that is trained in chunks takes its frames' languages from a pass with full context.
    causal_lal: bool = False
    # With `causal_lal`, the weight of that pass's token posteriors as a target too.
    distil_weight: float = Field(0.0, ge=0)
    # CTC sees posteriors divided by the label priors to this power, which makes it less peaky.
    prior_scale: float = Field(0.3, ge=0, le=1)
    # The penalty is on frames within this many seconds of a switch.
    confidence_weight: float = Field(0.05, ge=0)
    confidence_window: float = Field(0.08, ge=0, le=2)


class LoopConfig(Settings):
    """What the trainer reads, whatever it trains."""

    epochs: int = Field(30, ge=1)
    # Batches in an update, over all processes. It is raised to a multiple of their number.
    batches_per_update: int = Field(1, ge=1, le=1024)
    learning_rate: float = Field(1.5e-3, gt=0)
    # The rate rises over this share of training, and then falls to zero.
    warmup_share: float = Field(0.1, gt=0, lt=1)
    weight_decay: float = Field(0.01, ge=0)
    # The model is the mean of the weights after each of this many last epochs.
    average_epochs: int = Field(1, ge=1)
    # `auto` is bfloat16 where the hardware has it, or else float16 on a GPU and float32 on a CPU.
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    seed: int = Field(0, ge=0)
    # Loader processes for each training process. Unset, it follows from the cores.
    workers: int | None = Field(None, ge=0, le=256)
    checkpoint_seconds: float = Field(60, ge=0)


# These may change when a training is resumed, to suit another machine.
MACHINE_SETTINGS = {"workers", "checkpoint_seconds"}


class TrainConfig(LoopConfig):
    epochs: int = Field(30, ge=0)  # With 0, the network of `init_from` is used as it is.
    # A model folder whose weights training starts from. Its tokenizer may be another.
    init_from: Path | None = None
    # After this many epochs the cuts are aligned, to find their switch points and spoken numbers.
    align_after: int = Field(3, ge=1)
    # The first updates have clean audio and plain CTC and LID, until the network finds alignments.
    # They are never more than half of all.
    gentle_steps: int = Field(1000, ge=0)
    batch_seconds: float = Field(120, ge=1)  # Of audio, with padding, in one process at one time.
    # The share of batches trained with attention in chunks, and the longest chunk in seconds.
    chunk_prob: float = Field(0.75, ge=0, le=1)
    max_chunk: float = Field(0.64, ge=0.1)
    # The share of those batches that see past the end of a chunk, and by how many seconds.
    look_ahead_prob: float = Field(0.3, ge=0, le=1)
    look_ahead: float = Field(0.2, ge=0, le=2)
    # Augmented copies of each cut that a pretrained front end encodes once and keeps.
    copies: int = Field(4, ge=1)
    loss: LossConfig = LossConfig()

    @model_validator(mode="after")
    def _check_epochs(self) -> "TrainConfig":
        if not self.epochs and not self.init_from:
            raise ValueError("epochs can be 0 only with a trained model in init_from")
        return self

    @model_validator(mode="after")
    def _check_causal_lal(self) -> "TrainConfig":
        if self.loss.causal_lal and not self.chunk_prob:
            raise ValueError("loss.causal_lal acts on batches in chunks, so set chunk_prob above 0")
        return self
