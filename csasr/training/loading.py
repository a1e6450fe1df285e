"""Making batches ahead of their use, in other processes."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import torch
from torch.utils.data import DataLoader

from csasr.cores import usable_cores
from csasr.training.task import Batches
from csasr.training.team import Team

_Batch = TypeVar("_Batch")

_MOST_WORKERS = 12


@contextmanager
def loading(
    batches: Batches[_Batch],
    numbers: Sequence[int],
    workers: int | None,
    device: torch.device,
    team: Team,
) -> Iterator[Iterator[_Batch]]:
    """Yield these batches in order. Meanwhile torch has the cores that the loaders leave it."""
    cores = max(1, usable_cores() // team.on_this_host)
    if sys.platform != "linux":  # Workers must be forked, as an ONNX session can't be pickled.
        workers = 0
    elif workers is None:
        # Even on two cores, one that augments gains more than a second thread for the network.
        workers = min(cores - 1 if device.type == "cuda" else (cores + 2) // 4, _MOST_WORKERS)
    loader = DataLoader(
        cast(Any, batches),
        batch_size=None,
        sampler=numbers,
        num_workers=workers,
        collate_fn=lambda batch: batch,
        multiprocessing_context="fork" if workers else None,
    )
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, min(threads, cores - workers)))
    try:
        yield iter(loader)
    finally:
        torch.set_num_threads(threads)
