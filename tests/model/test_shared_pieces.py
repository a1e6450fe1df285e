import pytest
import torch

from csasr.model.shared_pieces import SharedPieces
from csasr.text.tokens import TokenTable

TOKENS = TokenTable(("<blk>", "क", "ट", "क@en-latn", "ट@en-latn"), ("", "hi", "hi", "en", "en"))


def test_the_odds_between_languages_are_the_same_for_every_piece():
    logits = SharedPieces(8, TOKENS, 0.5)(torch.randn(3, 8))
    torch.testing.assert_close(logits[:, 1] - logits[:, 3], logits[:, 2] - logits[:, 4])


@pytest.mark.parametrize(
    ("scale", "expected"),
    [(1, [0.1, 0.45, 0.08, 0.05, 0.32]), (0.5, [0.1, 0.375, 0.4 / 3, 0.125, 0.8 / 3])],
)
def test_softening_moves_probability_only_between_twins(scale, expected):
    log_probs = torch.tensor([[0.1, 0.45, 0.08, 0.05, 0.32]]).log()
    softened = SharedPieces(8, TOKENS, scale).soften_languages(log_probs).exp()
    assert softened[0].tolist() == pytest.approx(expected)
