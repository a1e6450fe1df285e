"""From features to the Conformer's width and frame rate.

With a stride of s, output frame t sees no input after frame s * (t + 1) - 1, and an incomplete
last group of inputs is dropped.
"""

import torch
from torch import Tensor, nn

from csasr.model.conformer import Past


class ConvSubsampling(nn.Module):
    """Two convolutions over time and frequency, for filterbanks. `stride` is 2 or 4."""

    def __init__(self, bins: int, channels: int, dim: int, stride: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(bins, eps=0.01)
        self.first = nn.Conv2d(2, channels, 3, stride=2)
        self.second = nn.Conv2d(channels, channels, 3, stride=(stride // 2, 2))
        self.project = nn.Linear(channels * (((bins - 1) // 2 - 1) // 2), dim)
        self.past = Past(7 - stride)  # The two kernels together span seven frames.

    def forward(self, features: Tensor) -> Tensor:
        # A second channel has each frame's shape without its level, which otherwise dwarfs it.
        x = torch.stack([features, self.norm(features)], dim=-1)
        x = self.past(x).permute(0, 3, 1, 2)
        x = self.second(self.first(x).relu()).relu()
        return self.project(x.permute(0, 2, 3, 1).flatten(2))


class StackSubsampling(nn.Module):
    """A projection of `stride` neighbouring frames, for a pretrained encoder's output."""

    def __init__(self, width: int, dim: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.project = nn.Linear(stride * width, dim)

    def forward(self, features: Tensor) -> Tensor:
        batch, frames, _ = features.shape
        whole = features[:, : frames - frames % self.stride]
        return self.project(whole.reshape(batch, -1, self.project.in_features))
