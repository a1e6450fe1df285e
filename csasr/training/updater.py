"""From gradients to new weights: precision, clipping, the optimisers and their schedule."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn

from csasr.errors import CsasrError
from csasr.model.device import has_fast_bfloat16
from csasr.training.checkpoint import Progress
from csasr.training.config import LoopConfig
from csasr.training.muon import Muon

_MAX_GRADIENT_NORM = 1.0
_DOUBLE_SCALE_EVERY = 1000


def choose_dtype(config: LoopConfig, device: torch.device) -> torch.dtype:
    if config.precision == "auto":
        slower = torch.float16 if device.type == "cuda" else torch.float32
        return torch.bfloat16 if has_fast_bfloat16(device) else slower
    if config.precision == "float16" and device.type == "cpu" and torch.__version__ < "2.3":
        raise CsasrError("This torch has float16 only on a GPU. Set train.precision to auto.")
    return getattr(torch, config.precision)


class Updater:
    def __init__(
        self, module: nn.Module, matrices: Sequence[Tensor], config: LoopConfig, dtype: torch.dtype
    ) -> None:
        """Muon trains the `matrices`, and AdamW all else that requires a gradient."""
        self._config, self.dtype = config, dtype
        self.parameters = [own for own in module.parameters() if own.requires_grad]
        self.device = self.parameters[0].device
        self.optimizers: list[torch.optim.Optimizer] = []
        if matrices:
            low = torch.bfloat16 if dtype == torch.bfloat16 else torch.float32
            self.optimizers.append(Muon(matrices, config.weight_decay, low))
        if rest := [own for own in self.parameters if all(own is not one for one in matrices)]:
            self.optimizers.append(torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0))

    def autocast(self) -> AbstractContextManager[object]:
        mixed = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype) if mixed else nullcontext()

    def loss_scale(self, progress: Progress) -> float:
        """Return the factor that keeps float16's gradients from underflow, and 1 for the others."""
        return progress.loss_scale if self.dtype == torch.float16 else 1.0

    def learning_rate(self, share_done: float) -> float:
        warmup = self._config.warmup_share
        return self._config.learning_rate * min(
            share_done / warmup, (1 - share_done) / (1 - warmup)
        )

    def step(self, share_done: float, progress: Progress) -> float | None:
        """Apply and clear the gradients, and return their norm.

        If they overflowed in float16, nothing is applied, and the result is None. torch's
        GradScaler would judge each optimiser alone, after clipping has spread the overflow to both.
        """
        scale = self.loss_scale(progress)
        norm = nn.utils.clip_grad_norm_(self.parameters, _MAX_GRADIENT_NORM * scale).item() / scale
        if not math.isfinite(norm):
            if scale <= 1:
                raise CsasrError("Training diverged. Lower train.learning_rate.")
            progress.loss_scale /= 2
            self.clear()
            return None
        if self.dtype == torch.float16:
            for gradient in (own.grad for own in self.parameters if own.grad is not None):
                gradient /= scale
            if (progress.step + 1) % _DOUBLE_SCALE_EVERY == 0:
                progress.loss_scale *= 2
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = self.learning_rate(share_done)
            optimizer.step()
        self.clear()
        return norm

    def clear(self) -> None:
        for own in self.parameters:
            own.grad = None
