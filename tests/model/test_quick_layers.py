import pytest
import torch

from csasr.model.quick_layers import Dropout, SiLU


def test_silu_in_bfloat16_is_torchs_to_rounding():
    x = torch.linspace(-90, 90, 4001).bfloat16().requires_grad_()
    ours, theirs = (
        (y.float(), torch.autograd.grad(y.sum(), x)[0].float())
        for y in (SiLU()(x), torch.nn.functional.silu(x.float()))
    )
    torch.testing.assert_close(ours, theirs, rtol=0.02, atol=0.02)


def test_dropout_drops_its_share_keeps_the_mean_and_follows_torchs_seed():
    layer, x = Dropout(0.3), torch.ones(7, 143, 101)
    torch.manual_seed(0)
    first, second = layer(x), layer(x)
    assert (first == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.09, abs=0.01)
    assert first.mean().item() == pytest.approx(1, abs=0.01)
    torch.manual_seed(0)
    assert torch.equal(layer(x), first)
    assert torch.equal(layer.eval()(x), x)
