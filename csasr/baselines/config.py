"""Settings of the `monolingual` and `cascade` methods. Times are in seconds."""

from typing import Annotated

from pydantic import Field

from csasr.settings import Settings

BASELINE_METHODS = ("monolingual", "cascade")


class BaselineTrainConfig(Settings):
    """All else is as for the unified model, under `model`, `augment` and `train`."""

    # Unset, as many as `train.epochs`.
    epochs: int | None = Field(None, ge=1)
    classifier_epochs: int | None = Field(None, ge=1)
    classifier_dim: int = Field(128, ge=8, le=4096)
    # The classifier learns to answer from each of these lengths of audio, centred on a frame.
    windows: list[Annotated[float, Field(gt=0, le=4)]] = Field([0.2, 0.36, 0.52, 1.0], min_length=1)
    # A stretch keeps up to this much of its neighbours, as routed audio will.
    margin: float = Field(0.12, ge=0, le=1)


class BaselinesConfig(Settings):
    train: BaselineTrainConfig = BaselineTrainConfig()
    # The most dev cuts to tune on. Their features are held in memory.
    tuning_cuts: int = Field(1000, ge=1)
