"""SpecAugment's masks (Park et al. 2019), sized as shares of the features' shape."""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from csasr.data.config import AugmentConfig

SPEC_AUGMENT_SETTINGS = {
    "spec_augment_prob",
    "freq_masks",
    "freq_mask_fraction",
    "time_masks",
    "time_mask_fraction",
}


def spec_augment(
    features: Tensor, config: AugmentConfig, rng: np.random.Generator, spared: int = 0
) -> Tensor:
    """Return (frames, bins) features with some bands and spans of time masked. The input is kept.

    A masked value is its bin's mean over the utterance, so the features need not be normalised.
    The last `spared` columns are not frequencies, and get only the masks in time.
    """
    if rng.random() >= config.spec_augment_prob:
        return features
    frames, bins = features.shape
    masked, means = features.clone(), features.mean(dim=0)
    for band in _draw_masks(bins - spared, config.freq_masks, config.freq_mask_fraction, rng):
        masked[:, band] = means[band]
    for span in _draw_masks(frames, config.time_masks, config.time_mask_fraction, rng):
        masked[span] = means
    return masked


def _draw_masks(size: int, count: int, share: float, rng: np.random.Generator) -> Iterator[slice]:
    for _ in range(count):
        width = int(rng.integers(int(size * share) + 1))
        start = int(rng.integers(size - width + 1))
        yield slice(start, start + width)
