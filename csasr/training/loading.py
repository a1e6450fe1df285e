"""Making batches ahead of their use, in other processes."""

import ctypes
import pickle
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch.utils.data import DataLoader, Dataset

from csasr.cores import usable_cores
from csasr.errors import CsasrError
from csasr.training.task import Batches
from csasr.training.team import Team

_Batch = TypeVar("_Batch")

_MOST_WORKERS = 12
_PR_SET_PDEATHSIG = 1  # From linux/prctl.h.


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
    if workers is None:
        # Even on two cores, one that augments gains more than a second thread for the network.
        workers = min(cores - 1 if device.type == "cuda" else (cores + 2) // 4, _MOST_WORKERS)
    if not workers or sys.platform != "linux":
        yield map(batches.__getitem__, numbers)
        return
    loader = DataLoader(
        _Packed(batches),
        batch_size=None,
        sampler=numbers,
        num_workers=workers,
        worker_init_fn=_die_with_parent,
        multiprocessing_context="fork",  # An ONNX session can't be pickled.
    )
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, min(threads, cores - workers)))
    try:
        yield map(_unpack, loader)
    finally:
        torch.set_num_threads(threads)


class _Packed(Dataset[bytes]):
    """Tensors would travel through /dev/shm, of which a container has only 64 MB."""

    def __init__(self, batches: Batches[Any]) -> None:
        self._batches = batches

    def __getitem__(self, index: int) -> bytes:
        try:
            return pickle.dumps(self._batches[index])
        except CsasrError as error:  # torch would put a traceback into its message.
            return pickle.dumps(error)


def _unpack(packed: bytes) -> Any:
    if isinstance(batch := pickle.loads(packed), CsasrError):
        raise batch
    return batch


def _die_with_parent(worker: int) -> None:
    """An orphan would wait for ever to hand over its batch, and keep the work folder locked."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
