"""Entropy pruning (Stolcke, 1998): drop the n-grams that backing off predicts nearly as well."""

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.lm.backoff import mass_left, with_backoffs
from csasr.lm.ngram import BOS, EOS, NgramModel
from csasr.lm.tree import NgramTree


def prune(model: NgramModel, threshold: float) -> NgramModel:
    """Drop each n-gram whose loss alone raises perplexity by less than this fraction, say 1e-7.

    Every word stays, and so do the context and the suffix of each n-gram that stays.
    """
    if not 0 <= threshold < np.inf:
        raise CsasrError(f"A pruning threshold must be 0 or more, such as 1e-7, not {threshold}.")
    return _keep(model, _worth(model) >= np.log1p(threshold))


def prune_to_size(model: NgramModel, max_ngrams: int) -> NgramModel:
    """Prune with the lowest threshold that leaves at most this many n-grams, unigrams included."""
    if max_ngrams < len(model.words):
        cause = f"Pruning keeps all {len(model.words)} words, so {max_ngrams} n-grams are too few."
        raise CsasrError(f"{cause} Allow at least {len(model.words)}.")
    worth = _worth(model)
    # Among equals the earlier node wins, so an n-gram never outlasts its context or suffix.
    kept = np.zeros(len(worth), dtype=bool)
    kept[np.argsort(-worth, kind="stable")[: 1 + max_ngrams]] = True
    return _keep(model, kept)


def _worth(model: NgramModel) -> NDArray[np.float64]:
    """Return the entropy, in nats a word, that rests on each n-gram or on one that needs it."""
    tree = model.tree
    history_probs = _history_probs(model)
    worth = np.full(len(tree), np.inf)
    for level in tree.levels[1:]:
        worth[level] = history_probs[tree.parent[level]] * _divergence(model, level)
    for level in tree.levels[:1:-1]:
        np.maximum.at(worth, tree.parent[level], worth[level].copy())
        np.maximum.at(worth, tree.suffix[level], worth[level].copy())
    return worth


def _divergence(model: NgramModel, level: slice) -> NDArray[np.float64]:
    """Return how far each n-gram's loss moves its context's distribution (Kullback-Leibler)."""
    contexts = model.tree.parent[level]
    own, lower = model.log_prob[level].astype(np.float64), model.lower_log_prob(level)
    left, lower_left = mass_left(contexts, own), mass_left(contexts, lower)
    old_backoff = np.log(left / lower_left)
    new_backoff = np.log((left + np.exp(own)) / (lower_left + np.exp(lower)))
    change = np.exp(own) * (own - lower - new_backoff) + left * (old_backoff - new_backoff)
    return np.maximum(change, 0)


def _history_probs(model: NgramModel) -> NDArray[np.float64]:
    probs = np.exp(model.log_prob, dtype=np.float64)
    probs[1 + BOS] = probs[1 + EOS]
    for level in model.tree.levels[1:]:
        probs[level] *= probs[model.tree.parent[level]]
    return probs


def _keep(model: NgramModel, kept: NDArray[np.bool_]) -> NgramModel:
    if kept.all():
        return model
    renumbered = kept.cumsum(dtype=np.int32) - 1
    parent = model.tree.parent[kept]
    parent[1:] = renumbered[parent[1:]]
    tree = NgramTree(parent, model.tree.word[kept])
    return with_backoffs(model.words, tree, model.log_prob[kept])
