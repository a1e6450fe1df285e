"""All that training needs to resume, in one safetensors file."""

import logging
from collections.abc import Sequence
from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch.optim import Optimizer

from csasr.files import replacing

logger = logging.getLogger(__name__)


class Progress(BaseModel):
    """Where training stands.

    Attributes:
        epoch, batch, step: What comes next, from 0. Steps count on through the epochs.
        aligned: For each aligned cut, its reading and switch points. None before alignment.
        history: The mean losses of each finished epoch.
        sums: Those of the current epoch, summed over its batches so far.
    """

    format_version: int = 1
    epoch: int = 0
    batch: int = 0
    step: int = 0
    aligned: dict[str, tuple[int, list[float]]] | None = None
    history: list[dict[str, float]] = []
    sums: dict[str, float] = {}


def save_checkpoint(
    path: Path, network: torch.nn.Module, optimizers: Sequence[Optimizer], progress: Progress
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
    # A tensor, as the file's metadata has a limit of size.
    tensors["progress"] = torch.frombuffer(
        bytearray(progress.model_dump_json().encode()), dtype=torch.uint8
    )
    with replacing(path) as new:
        save_file({name: value.contiguous() for name, value in tensors.items()}, new)


def resume(path: Path, network: torch.nn.Module, optimizers: Sequence[Optimizer]) -> Progress:
    """Load the checkpoint if there is a whole one, and return where to go on."""
    if not path.exists():
        return Progress()
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        progress = Progress.model_validate_json(tensors.pop("progress").numpy().tobytes())
    except (SafetensorError, KeyError, ValueError) as error:
        logger.warning("%s is damaged (%s), so training starts again.", path, error)
        return Progress()
    network.load_state_dict({name: tensors.pop(f"network/{name}") for name in network.state_dict()})
    states = [optimizer.state_dict() for optimizer in optimizers]
    for key, value in tensors.items():
        number, index, name = key.split("/")
        states[int(number)]["state"].setdefault(int(index), {})[name] = value
    for optimizer, state in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(state)
    logger.info("Resuming at epoch %d, batch %d", progress.epoch + 1, progress.batch + 1)
    return progress
