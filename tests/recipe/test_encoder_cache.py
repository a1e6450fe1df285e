import numpy as np
import torch

from csasr.model.front_end import FrontEnd
from csasr.recipe.encoder_cache import CachingFrontEnd
from csasr.runtime.config import ModelConfig


class Counting(FrontEnd):
    encoded = 0

    def __call__(self, waves):
        self.encoded += len(waves)
        return super().__call__(waves)


def test_a_clip_is_encoded_once_for_all_who_share_the_folder(tmp_path):
    a, b = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 4000)).astype(np.float32)
    inner = Counting(ModelConfig())
    first = CachingFrontEnd(inner, tmp_path)([a, a.copy()])
    second = CachingFrontEnd(inner, tmp_path)([b, a])
    assert inner.encoded == 2
    assert torch.equal(first[0], second[1])
    for cached, fresh in zip(second, inner([b, a]), strict=True):
        torch.testing.assert_close(cached, fresh, rtol=1e-3, atol=1e-3)
