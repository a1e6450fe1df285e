"""The Conformer-CTC, with language heads whose posteriors go back into the stream."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from csasr.model.chunking import Chunking, attention_masks
from csasr.model.conformer import ConformerBlock
from csasr.model.shared_pieces import SharedPieces
from csasr.model.subsampling import ConvSubsampling, StackSubsampling
from csasr.runtime.model_folder import ModelInfo
from csasr.text.tokens import TokenTable


class NetworkOutput(NamedTuple):
    """Natural-log posteriors.

    Attributes:
        tokens: (batch, frames, tokens). Blank is 0.
        languages: For each head, (batch, frames, 1 + languages). Class 0 is "no speech".
        lengths: (batch,) valid frames.
    """

    tokens: Tensor
    languages: list[Tensor]
    lengths: Tensor


class LanguageHead(nn.Module):
    def __init__(self, dim: int, classes: int, inject: bool) -> None:
        super().__init__()
        self.classify = nn.Linear(dim, classes)
        self.inject = nn.Linear(classes, dim, bias=False) if inject else None

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the stream, and the languages' log-posteriors."""
        logits = self.classify(x).float()
        return x + self.inject(logits.softmax(-1)) if self.inject else x, logits.log_softmax(-1)


class ConformerCtc(nn.Module):
    feature_mean: Tensor
    feature_std: Tensor
    silent: Tensor
    silent_ids: Tensor
    priors: Tensor  # The mean posterior of each token in training.

    def __init__(self, info: ModelInfo, tokens: TokenTable) -> None:
        super().__init__()
        config, width = info.config, info.feature_width
        self.stride, self.input_dropout = info.stride, config.input_dropout
        self.bins, self.lag = config.fbank.num_bins, info.lag_frames
        self.register_buffer("feature_mean", torch.zeros(width))
        self.register_buffer("feature_std", torch.ones(width))
        self.register_buffer("priors", torch.full((len(tokens),), 1 / len(tokens)))
        silent = torch.tensor([not lang for lang in tokens.langs])
        self.register_buffer("silent", silent, persistent=False)
        self.register_buffer("silent_ids", silent.nonzero()[:, 0], persistent=False)
        self.subsampling = (
            StackSubsampling(width, config.dim, self.stride)
            if config.encoder
            else ConvSubsampling(self.bins, config.subsampling_channels, config.dim, self.stride)
        )
        self.norm = nn.LayerNorm(config.dim)
        self.blocks = nn.ModuleList(ConformerBlock(config) for _ in range(config.blocks))
        self.language_heads = nn.ModuleDict(
            {
                str(block): LanguageHead(
                    config.dim, 1 + len(tokens.languages), config.inject_posteriors
                )
                for block in config.lid_blocks
            }
        )
        self.output: nn.Module = (
            nn.Linear(config.dim, len(tokens))
            if config.language_scale is None
            else SharedPieces(config.dim, tokens, config.language_scale)
        )
        self.prosody = (
            StackSubsampling(width - self.bins, config.dim, self.stride) if config.prosody else None
        )

    @property
    def log_priors(self) -> Tensor:
        """The floor keeps a token that training never saw from getting a huge boost."""
        return self.priors.log().clamp(min=-12)

    def search_scores(self, log_probs: Tensor, prior_scale: float) -> Tensor:
        """Divide posteriors by the scaled priors, and fold the tags and `[UNK]` into blank."""
        scores = log_probs.sub(self.log_priors, alpha=prior_scale).log_softmax(-1)
        if isinstance(self.output, SharedPieces):
            scores = self.output.soften_languages(scores)
        blank = scores.index_select(-1, self.silent_ids).logsumexp(-1, keepdim=True)
        return torch.cat([blank, scores.masked_fill(self.silent, -1e4)[..., 1:]], dim=-1)

    def forward(
        self, features: Tensor, lengths: Tensor, chunking: Chunking | None = None
    ) -> NetworkOutput:
        """Run on padded (batch, frames, width) features.

        With `chunking`, no output depends on features past its chunk and the look-ahead. With a
        lag, output frame t is the network's frame t + lag, and it lies in the chunk of that.
        """
        x = (features - self.feature_mean) / self.feature_std
        if self.training and self.input_dropout:
            x = x * functional.dropout(torch.ones_like(x[:, :1]), self.input_dropout)
        if self.lag:  # The last frames need something to follow them: here, the features' mean.
            heard = torch.arange(x.shape[1], device=x.device) < lengths[:, None]
            x = functional.pad(x * heard[..., None], (0, 0, 0, self.lag * self.stride))
        x = self.norm(self._subsample(x).float())
        lengths = torch.div(lengths, self.stride, rounding_mode="floor")
        first_mask, mask = attention_masks(lengths + self.lag, x.shape[1], chunking)
        languages = []
        for number, block in enumerate(self.blocks, start=1):
            x = block(x, first_mask if number == 1 else mask)
            if str(number) in self.language_heads:
                x, log_probs = self.language_heads[str(number)](x)
                languages.append(self._on_time(log_probs))
        tokens = self.output(self._on_time(x)).float().log_softmax(-1)
        return NetworkOutput(tokens, languages, lengths)

    def _on_time(self, x: Tensor) -> Tensor:
        return x[:, self.lag :] if self.lag else x

    def _subsample(self, x: Tensor) -> Tensor:
        if self.prosody is None:
            return self.subsampling(x)
        return self.subsampling(x[..., : self.bins]) + self.prosody(x[..., self.bins :])
