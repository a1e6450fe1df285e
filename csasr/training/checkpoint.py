"""All that training needs to resume, in one safetensors file with a checksum."""

import logging
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from pydantic import BaseModel, ConfigDict, Field
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from csasr.files import replacing

logger = logging.getLogger(__name__)


class Progress(BaseModel):
    """Where training stands.

    Attributes:
        epoch, batch: What comes next, from 0. Batches are counted over all processes.
        step: The updates so far, through all epochs.
        loss_scale: For float16.
        history: The mean losses of each finished epoch.
        sums: For each loss, its total in the current epoch and the updates that had it.
        tensors: What else must be kept, such as alignments.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    format_version: int = 1
    epoch: int = 0
    batch: int = 0
    step: int = 0
    loss_scale: float = 2.0**14
    history: list[dict[str, float]] = []
    sums: dict[str, tuple[float, int]] = {}
    tensors: dict[str, Tensor] = Field({}, exclude=True)


def trained_state(module: nn.Module) -> dict[str, Tensor]:
    """Return the module's state, without its frozen parameters."""
    return {
        name: value.detach()
        for name, value in module.state_dict(keep_vars=True).items()
        if value.requires_grad or not isinstance(value, nn.Parameter)
    }


def save_checkpoint(
    path: Path, module: nn.Module, optimizers: Sequence[Optimizer], progress: Progress
) -> None:
    """The checkpoint that was at `path` is kept beside it, until `drop_previous`."""
    tensors = {f"weights/{name}": value for name, value in trained_state(module).items()}
    tensors |= {f"kept/{name}": value for name, value in progress.tensors.items()}
    for number, optimizer in enumerate(optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
    # A tensor, as the file's metadata has a limit of size.
    tensors["progress"] = torch.frombuffer(
        bytearray(progress.model_dump_json().encode()), dtype=torch.uint8
    )
    tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
    with replacing(path) as new:
        save_file(tensors, new, {"crc32": _checksum(tensors)})
        if path.exists():
            path.replace(_previous(path))


def resume(path: Path, module: nn.Module, optimizers: Sequence[Optimizer]) -> Progress:
    """Load the latest whole checkpoint if there is one, and return where to go on."""
    tensors = _read(path) or _read(_previous(path))
    if not tensors:
        return Progress()
    progress = Progress.model_validate_json(tensors.pop("progress").numpy().tobytes())
    for name, value in trained_state(module).items():
        value.copy_(tensors.pop(f"weights/{name}"))
    states = [optimizer.state_dict() for optimizer in optimizers]
    for key, value in tensors.items():
        owner, name = key.split("/", 1)
        if owner == "kept":
            progress.tensors[name] = value
        else:
            index, name = name.split("/")
            states[int(owner)]["state"].setdefault(int(index), {})[name] = value
    for optimizer, state in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(state)
    logger.info("Resuming at epoch %d, batch %d", progress.epoch + 1, progress.batch + 1)
    return progress


def has_checkpoint(path: Path) -> bool:
    return path.exists() or _previous(path).exists()


def drop_previous(path: Path) -> None:
    if path.exists():
        _previous(path).unlink(missing_ok=True)


def _previous(path: Path) -> Path:
    return path.with_suffix(".previous" + path.suffix)


def _read(path: Path) -> dict[str, Tensor] | None:
    if not path.exists():
        return None
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            if (file.metadata() or {}).get("crc32") == _checksum(tensors):
                return tensors
            cause = "its checksum is wrong"
    except SafetensorError as error:
        cause = str(error)
    logger.warning("%s is damaged (%s), so training goes back to before it.", path, cause)
    return None


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(name.encode(), checksum)
        if len(flat := tensors[name].reshape(-1)):
            checksum = zlib.crc32(flat.view(torch.uint8).numpy().data, checksum)
    return str(checksum)
