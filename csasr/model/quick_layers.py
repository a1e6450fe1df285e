"""Two layers that torch is slow to train on a CPU. Elsewhere, and in exports, they are torch's."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 1 << 16


class SiLU(nn.SiLU):
    """In bfloat16, torch 1.13 takes four times as long over it as over its two factors."""

    def forward(self, input: Tensor) -> Tensor:
        if input.dtype == torch.bfloat16 and input.device.type == "cpu":
            return input * input.sigmoid()
        return super().forward(input)


class Dropout(nn.Dropout):
    """Draws 16 bits for each value, from a quicker generator that torch's seeds."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p and input.device.type == "cpu"):
            return super().forward(input)
        generator = np.random.SFC64(int(torch.randint(1 << 62, ())))
        draws = generator.random_raw(input.numel() // 4 + 1).view(np.uint16)[: input.numel()]
        kept = (draws >= int(self.p * _LEVELS)) * np.float32(1 / (1 - self.p))
        return input * torch.from_numpy(kept).view(input.shape).to(input.dtype)
