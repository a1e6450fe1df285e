"""The mixture-of-experts adaptor, from the encoder's frames to the LM's embeddings."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from csasr.llm.config import AdaptorConfig
from csasr.llm.speech import CUES

# Its inputs are so many that a few steps would otherwise leave all the work to one expert.
_ROUTER_SCALE = 0.1


class Adaptor(nn.Module):
    def __init__(self, config: AdaptorConfig, width: int, dim: int) -> None:
        """Its frames have this `width`, and its embeddings this `dim`."""
        super().__init__()
        self._config, inputs = config, config.parts * width + CUES
        self.router = nn.Linear(inputs, config.experts)
        self.experts = nn.ModuleList(
            nn.Sequential(
                nn.Linear(inputs, config.hidden), nn.GELU(), nn.Linear(config.hidden, dim)
            )
            for _ in range(config.experts)
        )

    def forward(self, frames: Tensor, spans: Tensor, cues: Tensor) -> Tensor:
        """Return (embeddings, dim), given the members of a `Speech` and its (frames, width)."""
        config = self._config
        parts = pooled(frames - frames.mean(0), spans, config.parts)
        parts = functional.layer_norm(parts, parts.shape[-1:]).flatten(1)
        x = torch.cat([functional.dropout(parts, config.input_dropout, self.training), cues], 1)
        answers = torch.stack([expert(x) for expert in self.experts], dim=1)
        return (self.gates(x)[..., None] * answers).sum(1)

    def matrices(self) -> list[Tensor]:
        return [own.weight for own in self.experts.modules() if isinstance(own, nn.Linear)]

    def gates(self, x: Tensor) -> Tensor:
        """Return each expert's share. Were they scaled up again, one alone could not learn."""
        shares = (self.router(x).float() * _ROUTER_SCALE).softmax(-1)
        chosen = shares.topk(self._config.top).indices
        return shares * torch.zeros_like(shares).scatter(1, chosen, 1.0)


def pooled(frames: Tensor, spans: Tensor, parts: int) -> Tensor:
    """Return (spans, parts, width): the mean frame in each equal part of each span."""
    steps = torch.linspace(0, 1, parts + 1, device=frames.device)
    edges = torch.lerp(spans[:, :1], spans[:, 1:], steps)[..., None]
    starts = torch.arange(len(frames), device=frames.device)
    overlaps = (edges - starts).clamp(0, 1).diff(dim=1)
    return (overlaps / overlaps.sum(-1, keepdim=True).clamp(min=1e-6)) @ frames
