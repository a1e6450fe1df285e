import pytest
import torch

from csasr.training.muon import orthogonalise


@pytest.mark.parametrize("shape", [(48, 16), (16, 48)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_an_update_is_near_the_orthogonal_factor_of_the_svd(shape, dtype):
    torch.manual_seed(0)
    matrices = torch.randn(3, *shape) * torch.logspace(-2.5, -1.5, shape[1])
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    result = orthogonalise(list(matrices), dtype).float()
    assert (left.mT @ result @ right.mT - torch.eye(16)).abs().max() < 0.35
