"""Conformer blocks whose only view of the future is attention, which a chunk mask can limit."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from csasr.model.quick_layers import Dropout, SiLU
from csasr.runtime.config import ModelConfig

# Frames further apart than this share one attention bias.
_MAX_DISTANCE = 64


class Past(nn.Module):
    """Puts what came earlier before (batch, frames, ...): zeros, unless a stream has a cache."""

    def __init__(self, frames: int) -> None:
        super().__init__()
        self.frames = frames

    def forward(self, x: Tensor) -> Tensor:
        return functional.pad(x, (0, 0) * (x.dim() - 2) + (self.frames, 0))


class SelfAttention(nn.Module):
    """Attention with a learned bias for each distance, so keys don't depend on their position."""

    def __init__(self, dim: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_dim = heads, dim // heads
        self.norm = nn.LayerNorm(dim)
        self.project_in = nn.Linear(dim, 3 * dim)
        self.project_out = nn.Linear(dim, dim)
        # Heads start out looking just ahead, where the convolution cannot. Else tokens come late.
        slopes = torch.logspace(1, -4, heads, base=2)[:, None]
        distances = torch.arange(-_MAX_DISTANCE, _MAX_DISTANCE + 1)
        self.distance_bias = nn.Parameter(-slopes * (distances - 2).abs())

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        query, key, value = self.split_heads(x)
        time = torch.arange(x.shape[1], device=x.device)
        scores = query @ key.transpose(2, 3)
        scores = scores + self.bias(time, time).to(scores.dtype) + mask.to(scores.dtype)
        return self.join_heads(scores.softmax(-1) @ value)

    def split_heads(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the scaled queries, the keys and the values, each (batch, heads, frames, dim)."""
        batch, frames, _ = x.shape
        projected = self.project_in(self.norm(x)).view(batch, frames, 3, self.heads, self.head_dim)
        query, key, value = projected.permute(2, 0, 3, 1, 4).contiguous().unbind()
        return query * self.head_dim**-0.5, key, value

    def bias(self, query_times: Tensor, key_times: Tensor) -> Tensor:
        """Return (heads, queries, keys)."""
        distance = (key_times[None, :] - query_times[:, None]).clamp(-_MAX_DISTANCE, _MAX_DISTANCE)
        bias = self.distance_bias.index_select(1, distance.flatten() + _MAX_DISTANCE)
        return bias.view(-1, *distance.shape)

    def join_heads(self, mixed: Tensor) -> Tensor:
        return self.project_out(mixed.transpose(1, 2).flatten(2))


class CausalConvolution(nn.Module):
    def __init__(self, dim: int, kernel: int) -> None:
        super().__init__()
        self.past = Past(kernel - 1)
        self.norm_in = nn.LayerNorm(dim)
        self.project_in = nn.Linear(dim, 2 * dim)
        # A 2-D kernel over channels-last memory is four times as fast as Conv1d on a CPU.
        self.depthwise = nn.Conv2d(dim, dim, (kernel, 1), groups=dim)
        self.norm_out = nn.LayerNorm(dim)
        self.project_out = nn.Linear(dim, dim)

    def forward(self, x: Tensor) -> Tensor:
        x = self.past(functional.glu(self.project_in(self.norm_in(x))))
        x = self.depthwise(x[:, :, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(2)
        return self.project_out(functional.silu(self.norm_out(x.float())))


class ConformerBlock(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.feed_forward_in = _feed_forward(config)
        self.attention = SelfAttention(config.dim, config.heads)
        self.convolution = CausalConvolution(config.dim, config.kernel)
        self.feed_forward_out = _feed_forward(config)
        self.norm = nn.LayerNorm(config.dim)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """Map (batch, frames, dim) to the same shape. `mask` is from `attention_mask`."""
        return self.refine(self.attend(x, mask))

    def attend(self, x: Tensor, mask: Tensor) -> Tensor:
        x = x.add(self.dropout(self.feed_forward_in(x)), alpha=0.5)
        return x + self.dropout(self.attention(x, mask))

    def refine(self, x: Tensor) -> Tensor:
        """The half of the block that needs no later frame."""
        x = x + self.dropout(self.convolution(x))
        return self.norm(x.add(self.dropout(self.feed_forward_out(x)), alpha=0.5))


def _feed_forward(config: ModelConfig) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(config.dim),
        nn.Linear(config.dim, config.feed_forward),
        SiLU(),
        nn.Linear(config.feed_forward, config.dim),
    )
