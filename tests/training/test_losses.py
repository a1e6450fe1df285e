from itertools import groupby, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from csasr.model.network import NetworkOutput
from csasr.text.tokens import TokenTable
from csasr.training.config import LossConfig
from csasr.training.losses import Objective, frame_languages, torch_ctc_loss

TOKENS = TokenTable(("<blk>", "[EN]", "▁क", "▁a"), ("", "", "hi", "en"))


def brute_force_ctc(scores, target):
    paths = product(range(scores.shape[1]), repeat=len(scores))
    fitting = [path for path in paths if [token for token, _ in groupby(path) if token] == target]
    return -torch.stack([scores[range(len(scores)), path].sum() for path in fitting]).logsumexp(0)


def k2_ctc_loss(*arguments):
    return pytest.importorskip("csasr.fsa.ctc").ctc_loss(*arguments)


@pytest.mark.parametrize("ctc_loss", [k2_ctc_loss, torch_ctc_loss])
@given(st.integers(0, 1000), st.lists(st.integers(1, 2), min_size=1, max_size=2))
def test_ctc_has_the_true_value_and_gradient_for_unnormalised_scores(ctc_loss, seed, target):
    scores = torch.randn(2, 5, 3, generator=torch.manual_seed(seed), requires_grad=True)
    lengths, targets = [3, 5], [target, [2, 2, 1]]
    actual = ctc_loss(scores, torch.tensor(lengths), targets)
    rows = zip(scores, lengths, targets, strict=True)
    expected = torch.stack([brute_force_ctc(row[:length], own) for row, length, own in rows])
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)
    gradients = [torch.autograd.grad(loss.sum(), scores)[0] for loss in (actual, expected)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=0)


def test_a_language_lasts_until_the_next_piece():
    positions = np.array([-1, 0, -1, 1, -1, 2, 2, -1, 3, -1])
    labels = frame_languages(positions, classes=np.array([1, 0, 2, 2]))
    assert labels.tolist() == [0, 1, 1, 1, 1, 2, 2, 2, 2, 0]


def test_each_term_of_the_loss_by_hand():
    path, target, languages = [0, 2, 2, 1, 3, 0], [2, 1, 3], [0, 1, 1, 1, 2, 0]
    tokens = (5 * torch.eye(4)[path]).log_softmax(-1)
    head = torch.randn(6, 3, generator=torch.manual_seed(0)).log_softmax(-1)
    priors = torch.tensor([0.7, 0.1, 0.1, 0.1]).log()
    padded = [torch.cat([rows, rows])[None] for rows in (tokens, head)]
    output = NetworkOutput(padded[0], [padded[1]], torch.tensor([6]))

    terms = Objective(LossConfig(confidence_window=0.04), TOKENS, 25)(output, [target], priors)

    wrong = -head[range(6), languages]
    expected = {
        "ctc": brute_force_ctc((tokens - 0.3 * priors).log_softmax(-1), target) / 6,
        "lid": brute_force_ctc(head, [1, 2]) / 6,
        "lal": (wrong[[0, 5]].mean() + wrong[1:4].mean() + wrong[4]) / 3,
        "confidence": (tokens[3:].exp() * tokens[3:]).sum() / 6,
    }
    weights = {"ctc": 1, "lid": 0.3, "lal": 0.4, "confidence": 0.05}
    expected["loss"] = sum(weights[name] * value for name, value in expected.items())
    torch.testing.assert_close(terms, expected, atol=1e-4, rtol=0)


def test_a_teacher_gives_the_languages_and_is_distilled_from():
    late, prompt = (
        (5 * torch.eye(4)[path]).log_softmax(-1)[None]
        for path in ([0, 0, 2, 3, 0], [2, 3, 3, 0, 1])
    )
    head = torch.randn(5, 3, generator=torch.manual_seed(0)).log_softmax(-1)
    output, priors = NetworkOutput(late, [head[None]], torch.tensor([4])), torch.zeros(4)
    objective = Objective(LossConfig(distil_weight=2, confidence_window=1), TOKENS, 25)

    alone, taught = (objective(output, [[2, 3]], priors, teacher) for teacher in (None, prompt))

    lal = -(head[0, 1] + head[1:3, 2].mean() + head[3, 0]) / 3
    distil = torch.nn.functional.kl_div(
        late[0, :4], prompt[0, :4], reduction="batchmean", log_target=True
    )
    loss = alone["loss"] + 0.4 * (lal - alone["lal"]) + 2 * distil
    torch.testing.assert_close(taught, alone | {"loss": loss, "lal": lal, "distil": distil})


@pytest.mark.parametrize("heads", [0, 1])
def test_with_every_idea_off_the_loss_is_plain_ctc(heads):
    logits = torch.randn(1, 5, 7, generator=torch.manual_seed(0))
    tokens, head = logits[..., :4].log_softmax(-1), logits[..., 4:].log_softmax(-1)
    off = {"prior_scale": 0, "confidence_weight": 0}
    config = LossConfig(**off, lid_weight=0, lal_weight=0) if heads else LossConfig(**off)
    output = NetworkOutput(tokens, [head] * heads, torch.tensor([5]))
    terms = Objective(config, TOKENS, 25)(output, [[2, 3]], torch.tensor([-0.1, -3, -4, -5]))
    torch.testing.assert_close(terms["loss"], brute_force_ctc(tokens[0], [2, 3]) / 5)
