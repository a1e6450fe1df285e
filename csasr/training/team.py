"""The processes that train one model together."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar, cast

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from csasr.errors import CsasrError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# The others wait while the first process prepares a corpus. One that dies is noticed at once.
_LONGEST_WAIT = timedelta(days=20)
_LONGEST_UPDATE = timedelta(minutes=30)


@dataclass(frozen=True)
class Team:
    """By default, one process alone. All members must make the same calls in the same order."""

    rank: int = 0
    size: int = 1
    on_this_host: int = 1

    @staticmethod
    def join() -> "Team":
        """Connect the processes that torchrun started, and give each its own GPU."""
        if gpus := torch.cuda.is_available() and torch.cuda.device_count():
            if int(os.environ["LOCAL_WORLD_SIZE"]) > gpus:
                raise CsasrError(f"This host has {gpus} GPUs. Set --nproc_per_node to {gpus}.")
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        distributed.init_process_group("gloo", timeout=_LONGEST_WAIT)
        return Team.current()

    @staticmethod
    def current() -> "Team":
        if not (distributed.is_available() and distributed.is_initialized()):
            return Team()
        on_this_host = int(os.environ["LOCAL_WORLD_SIZE"])
        return Team(distributed.get_rank(), distributed.get_world_size(), on_this_host)

    def leave(self) -> None:
        if self.size > 1:
            self.gather(None)
            distributed.destroy_process_group()

    @property
    def leads(self) -> bool:
        """Whether this is the one process that writes files and logs."""
        return self.rank == 0

    def gather(self, value: _Item) -> list[_Item]:
        """Return every process's value, by rank."""
        values: list[Any] = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def map(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        """Share the items out, and return all the results in their order."""
        shares = self.gather([function(item) for item in items[self.rank :: self.size]])
        return [shares[number % self.size][number // self.size] for number in range(len(items))]

    def parallel(self, module: nn.Module, device: torch.device) -> nn.Module:
        """Return the module, with backward passes that average its gradients over the team."""
        if self.size == 1:
            return module
        backend = "nccl" if device.type == "cuda" else "gloo"
        group = distributed.new_group(backend=backend, timeout=_LONGEST_UPDATE)
        # These are alike in all processes already, and torch 1.13's Gloo cannot send every type.
        fixed = [*module.named_buffers(), *module.named_parameters()]
        names = [name for name, value in fixed if not value.requires_grad]
        cast(Any, DistributedDataParallel)._set_params_and_buffers_to_ignore_for_model(
            module, names
        )
        return DistributedDataParallel(module, process_group=group)


ALONE = Team()
