"""What the trainer needs to know of a model, its data and its loss."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Generic, Protocol, TypeVar

import numpy as np
from torch import Tensor, nn

from csasr.training.checkpoint import Progress

_Batch = TypeVar("_Batch")
_Batch_co = TypeVar("_Batch_co", covariant=True)


class Batches(Protocol[_Batch_co]):
    """An epoch's batches. Loader processes make them, and each must depend on its number alone."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> _Batch_co: ...


class Task(nn.Module, ABC, Generic[_Batch]):
    """Its parameters that require a gradient are trained and saved, and so are its buffers."""

    @abstractmethod
    def batches(self, progress: Progress, per_update: int) -> Batches[_Batch]:
        """Return all the batches of `progress.epoch`, the same in every process.

        What has to outlast a restart goes into `progress.tensors`.
        """

    @abstractmethod
    def forward(self, batch: _Batch, rng: np.random.Generator) -> dict[str, Tensor]:
        """Return `loss`, on which every trained parameter must bear, and any other figures.

        Scalars are logged. It runs under autocast, and must leave the task as it was.
        """

    def largest_batches(self) -> Iterable[_Batch]:
        """Return batches that need as much memory as any, to be tried before all else."""
        return ()

    def matrices(self) -> list[Tensor]:
        """Return the hidden weight matrices, which Muon trains. AdamW has the rest."""
        return []

    def after_update(self, means: Mapping[str, Tensor]) -> None:
        """Take in what `forward` returned, averaged over the update's batches in all processes."""

    def validate(self) -> dict[str, float]:
        """Return figures on held-out data, to be logged after an epoch."""
        return {}
