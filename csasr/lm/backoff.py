"""Back-off weights that make every context's probabilities sum to 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from csasr.lm.ngram import NgramModel
from csasr.lm.tree import Ids, NgramTree

# Below this, what is left of a sum of float32 probabilities is rounding error.
_SMALLEST_MASS = 1e-8


def with_backoffs(
    words: tuple[str, ...], tree: NgramTree, log_prob: NDArray[np.floating[Any]]
) -> NgramModel:
    """Return the normalised model that gives these n-grams these log-probabilities."""
    model = NgramModel(words, tree, log_prob.astype(np.float32), np.zeros(len(tree), np.float32))
    for level in tree.levels[1:]:
        contexts = tree.parent[level]
        left = mass_left(contexts, model.log_prob[level])
        lower_left = mass_left(contexts, model.lower_log_prob(level))
        model.backoff[contexts] = np.log(left / lower_left)
    return model


def mass_left(contexts: Ids, log_prob: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
    """Return, for each n-gram, the probability that it and the others of its context leave."""
    used = np.bincount(contexts, np.exp(log_prob, dtype=np.float64))
    return np.maximum(1 - used[contexts], _SMALLEST_MASS)
