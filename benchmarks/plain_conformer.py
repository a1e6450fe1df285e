"""A plain Conformer-CTC and its training step, built as icefall's `conformer_ctc` recipe is.

It has that recipe's subsampling, Transformer-XL attention, batch norm, dropout, Adam and k2 loss,
and neither its attention decoder nor its logging.
"""

from contextlib import nullcontext

import k2
import torch
from torch import Tensor, nn
from torch.nn import functional

from csasr.runtime.config import ModelConfig


class RelativeAttention(nn.Module):
    def __init__(self, dim: int, heads: int) -> None:
        super().__init__()
        self.heads, self.norm = heads, nn.LayerNorm(dim)
        self.project_in, self.project_out = nn.Linear(dim, 3 * dim), nn.Linear(dim, dim)
        self.project_positions = nn.Linear(dim, dim, bias=False)
        self.biases = nn.Parameter(torch.zeros(2, heads, 1, dim // heads))

    def forward(self, x: Tensor, positions: Tensor, padding: Tensor) -> Tensor:
        batch, frames, _ = x.shape
        projected = self.project_in(self.norm(x)).view(batch, frames, 3, self.heads, -1)
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        places = self.project_positions(positions).view(2 * frames - 1, self.heads, -1)
        by_place = (query + self.biases[0]) @ places.permute(1, 2, 0)
        *outer, row, column = by_place.stride()
        shape = batch, self.heads, frames, frames
        by_place = by_place.as_strided(shape, (*outer, row - column, column), column * (frames - 1))
        scores = ((query + self.biases[1]) @ key.mT + by_place) * key.shape[-1] ** -0.5
        weights = scores.masked_fill(padding[:, None, None], -torch.inf).softmax(-1)
        return self.project_out((weights @ value).transpose(1, 2).flatten(2))


class Block(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        dim, wide, kernel = config.dim, config.feed_forward, config.kernel
        self.first, self.last = (
            nn.Sequential(
                nn.LayerNorm(dim),
                nn.Linear(dim, wide),
                nn.SiLU(),
                nn.Dropout(config.dropout),
                nn.Linear(wide, dim),
            )
            for _ in range(2)
        )
        self.attention = RelativeAttention(dim, config.heads)
        self.convolution = nn.Sequential(
            nn.Conv1d(dim, 2 * dim, 1),
            nn.GLU(1),
            nn.Conv1d(dim, dim, kernel, padding=kernel // 2, groups=dim),
            nn.BatchNorm1d(dim),
            nn.SiLU(),
            nn.Conv1d(dim, dim, 1),
        )
        self.norm_convolution, self.norm = nn.LayerNorm(dim), nn.LayerNorm(dim)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, positions: Tensor, padding: Tensor) -> Tensor:
        x = x + 0.5 * self.dropout(self.first(x))
        x = x + self.dropout(self.attention(x, positions, padding))
        x = x + self.dropout(self.convolution(self.norm_convolution(x).mT).mT)
        return self.norm(x + 0.5 * self.dropout(self.last(x)))


class PlainConformer(nn.Module):
    def __init__(self, config: ModelConfig, tokens: int, channels: int, bfloat16: bool) -> None:
        """icefall's subsampling has as many `channels` as the model is wide."""
        super().__init__()
        self.bfloat16 = bfloat16
        self.subsampling = nn.Sequential(
            nn.Conv2d(1, channels, 3, 2), nn.ReLU(), nn.Conv2d(channels, channels, 3, 2), nn.ReLU()
        )
        self.project = nn.Linear(channels * _quarter(config.fbank.num_bins), config.dim)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.blocks))
        self.output = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(config.dim, tokens))
        self.optimizer = torch.optim.Adam(self.parameters(), 1e-4, (0.9, 0.98), 1e-9)

    def forward(self, features: Tensor, lengths: Tensor) -> Tensor:
        x = self.project(self.subsampling(features[:, None]).transpose(1, 2).flatten(2)).float()
        _, frames, dim = x.shape
        distances = torch.arange(frames - 1, -frames, -1, device=x.device)[:, None]
        angles = distances * 1e-4 ** (torch.arange(0, dim, 2, device=x.device) / dim)
        positions = torch.cat([angles.sin(), angles.cos()], -1)
        padding = torch.arange(frames, device=x.device) >= lengths.to(x.device)[:, None]
        for block in self.blocks:
            x = block(x, positions, padding)
        return self.output(x).float().log_softmax(-1)

    def step(self, features: Tensor, lengths: Tensor, targets: list[list[int]]) -> float:
        """The batch must have its longest cuts first."""
        device, lengths = self.project.weight.device, _quarter(lengths)
        with torch.autocast(device.type, torch.bfloat16) if self.bfloat16 else nullcontext():
            log_probs = self(features.to(device), lengths)
        segments = functional.pad(lengths[:, None], (2, 0)).int()
        segments[:, 0] = torch.arange(len(lengths))
        graphs = k2.ctc_graph(targets, device=device)
        loss = k2.ctc_loss(graphs, k2.DenseFsaVec(log_probs, segments), output_beam=10)
        self.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters(), 5.0)
        self.optimizer.step()
        return loss.item() / lengths.sum().item()


def _quarter(size):
    return ((size - 1) // 2 - 1) // 2
