import numpy as np
import torch

from csasr.llm.encoder import TunedEncoder
from csasr.runtime.config import EncoderConfig


def test_its_gradients_are_those_of_torchs_plain_kernels(tiny_whisper):
    encoder = TunedEncoder(EncoderConfig(name=str(tiny_whisper), layers=1))
    samples, gradients = np.random.default_rng(0).standard_normal(8000, np.float32), []
    for quick in True, False:
        with torch.backends.mkldnn.flags(enabled=quick):
            frames = encoder(samples)
            gradients += torch.autograd.grad(frames[:, 0].sum(), encoder.whisper.conv1.weight)
    assert frames.shape == (50, 48)
    np.testing.assert_allclose(*gradients, atol=1e-3 * gradients[1].abs().max())
