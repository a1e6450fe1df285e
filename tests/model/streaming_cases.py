"""Small random models in folders, and their scores from the masked full pass and from a stream."""

import numpy as np
import torch

from csasr.runtime.model_folder import ModelFolder
from tests.model.test_network import make_model


def saved_model(tokenizer, path, frame_rate=25, **settings):
    shape = {"dim": 32, "blocks": 2, "feed_forward": 64, "lid_blocks": (1,), "kernel": 6}
    model = make_model(tokenizer, frame_rate, **{"subsampling_channels": 4} | shape | settings)
    # With these, every frame that can be attended to counts, and so does its distance.
    for block in model.network.blocks:
        block.attention.distance_bias.data.normal_()
    model.network.priors.copy_(torch.randn(len(tokenizer.tokens)).softmax(0))
    model.save(path)
    (path / "tuning.json").write_text('{"prior_scale": 0.3}')
    return model, ModelFolder(path)


def babble(seed, seconds=2.0):
    """Noise whose colour and level change every 50 ms."""
    rng = np.random.default_rng(seed)
    parts = (
        np.convolve(rng.normal(0, rng.uniform(0.001, 0.1), 400), rng.normal(size=8), "same")
        for _ in range(round(20 * seconds))
    )
    return np.concatenate(list(parts)).astype(np.float32)


def full_pass(model, wave, chunking):
    return model.search_scores(model.log_probs([wave], chunking)[0], 0.3)


def streamed(streaming, waves, packets=None):
    """Give each call a packet in turn, and batch those that are ready, so batches keep changing."""
    packets = packets or [len(wave) for wave in waves]
    chunks = {streaming.start(): [] for _ in waves}
    for turn in range(max(map(len, waves)) // min(packets) + 1):
        for state, wave, size in zip(chunks, waves, packets, strict=True):
            state.feed(wave[turn * size : (turn + 1) * size])
        while ready := [state for state in chunks if state.missing <= 0]:
            for state, scores in zip(ready, streaming.step(ready), strict=True):
                chunks[state].append(scores)
    return [np.concatenate(own) for own in chunks.values()]
