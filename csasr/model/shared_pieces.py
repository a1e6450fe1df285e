"""An output layer in which a piece is the same sound in every language that has it."""

import torch
from torch import Tensor, nn

from csasr.text.tokens import TokenTable


class SharedPieces(nn.Module):
    """A token's logit is its piece's plus its language's, so all speech teaches every piece."""

    parts: Tensor  # (pieces + languages, tokens): 1 for a token's piece, and for its language.
    twins: Tensor  # (tokens, tokens): 1 where two have the same piece.

    def __init__(self, dim: int, tokens: TokenTable, language_scale: float) -> None:
        super().__init__()
        self.language_scale = language_scale
        pieces = _members(tokens.pieces, tuple(dict.fromkeys(tokens.pieces)))
        parts = torch.cat([pieces, _members(tokens.langs, tokens.languages)])
        self.register_buffer("parts", parts, persistent=False)
        self.register_buffer("twins", pieces.T @ pieces, persistent=False)
        self.project = nn.Linear(dim, len(parts))

    def forward(self, x: Tensor) -> Tensor:
        return self.project(x) @ self.parts

    def soften_languages(self, log_probs: Tensor) -> Tensor:
        """Share out each piece's probability more evenly between its languages.

        Every frame of a word repeats the same evidence for its language, and real accents make it
        unreliable, so at full weight it would overrule the LM.
        """
        log_probs = log_probs.clamp(min=-80)
        softened = self.language_scale * log_probs
        return softened + self._pooled(log_probs) - self._pooled(softened)

    def _pooled(self, log_probs: Tensor) -> Tensor:
        return (log_probs.exp() @ self.twins).log()


def _members(values: tuple[str, ...], kinds: tuple[str, ...]) -> Tensor:
    return torch.tensor([[float(value == kind) for value in values] for kind in kinds])
