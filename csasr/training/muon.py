"""The Muon optimiser (Jordan et al. 2024), which the locked torch lacks.

It steps each weight matrix along its orthogonalised momentum. That takes CTC out of its all-blank
phase in a fraction of the steps that Adam needs.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
# Gives an update the size of AdamW's, so that the two share a learning rate (Liu et al. 2025).
_RMS = 0.2


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        """`dtype` is that of the orthogonalisation, which needs little precision."""
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:
        [group] = self.param_groups
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is not None:
                by_shape[matrix.shape].append(matrix)
        for shape, matrices in by_shape.items():
            updates = orthogonalise(map(self._nesterov, matrices), self._dtype)
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.add_(update.float(), alpha=-group["lr"] * _RMS * max(shape) ** 0.5)

    def _nesterov(self, matrix: Any) -> Tensor:
        state = self.state[matrix]
        if not state:
            state["momentum"] = torch.zeros_like(matrix)
        return matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)


def orthogonalise(matrices: Iterable[Tensor], dtype: torch.dtype) -> Tensor:
    """Stack matrices of one shape, and bring their singular values to about 1."""
    x = torch.stack([(one / (one.norm() + 1e-12)).to(dtype) for one in matrices])
    a, b, c = _NEWTON_SCHULZ
    tall = x.shape[1] > x.shape[2]  # The square is taken on the shorter side.
    for _ in range(_ITERATIONS):
        gram = x.mT @ x if tall else x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        x = x @ polynomial if tall else polynomial @ x
    return x
