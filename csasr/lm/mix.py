"""Linear interpolation of models into one back-off model, and the fitting of its weights.

A model gives no probability to a word that only other models know. Lending it the probability of
`<unk>` would count that mass once for each such word, and favour the smallest vocabulary.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.lm.backoff import with_backoffs
from csasr.lm.ngram import BOS, NEVER, UNK, NgramModel
from csasr.lm.tree import ROOT, NgramTree

_MOST_ITERATIONS = 1000
_TOLERANCE = 1e-6


def mix(models: Sequence[NgramModel], weights: Sequence[float]) -> NgramModel:
    """Return one model with the words and n-grams of all. The weights are scaled to sum to 1.

    Each n-gram gets exactly the weighted sum of its probabilities, and back-off weights are set
    anew to normalise the rest. A model whose weight is 0 is left out.
    """
    shares = _shares(weights, len(models))
    models = [model for model, share in zip(models, shares, strict=True) if share]
    words = tuple(dict.fromkeys(word for model in models for word in model.words))
    tree = _union(models, words)
    probs = sum(
        share * _probabilities(model, words, tree)
        for model, share in zip(models, shares[shares > 0], strict=True)
    )
    return with_backoffs(words, tree, np.log(np.maximum(probs, np.exp(NEVER))))


def fit_weights(models: Sequence[NgramModel], sentences: Iterable[Sequence[str]]) -> list[float]:
    """Return the weights under which held-out sentences are likeliest, by EM.

    Words that no model knows are passed over. Each model is credited with one word more than it
    explains, so that a short text never takes a model's vocabulary out of the mixture.
    """
    sentences = [sentence for sentence in sentences if sentence]
    if not sentences:
        raise CsasrError("The dev text has no words to fit the weights on.")
    probs = np.zeros((len(models), sum(len(sentence) + 2 for sentence in sentences)))
    for row, model in zip(probs, models, strict=True):
        stream = model.encode_sentences(sentences)
        np.exp(model.score_stream(stream), out=row, where=(stream != UNK) & (stream != BOS))
    probs = probs[:, probs.any(axis=0)]
    weights = np.full(len(models), 1 / len(models))
    for _ in range(_MOST_ITERATIONS):
        explained = 1 + weights * (probs @ (1 / (weights @ probs)))
        previous, weights = weights, explained / explained.sum()
        if np.abs(weights - previous).max() < _TOLERANCE:
            break
    return weights.tolist()


def _shares(weights: Sequence[float], num_models: int) -> NDArray[np.float64]:
    shares = np.array(weights, dtype=np.float64)
    if len(shares) != num_models:
        raise CsasrError(f"Give a weight for each of the {num_models} models, not {len(shares)}.")
    if not ((shares >= 0).all() and 0 < shares.sum() < np.inf):
        raise CsasrError(f"Weights must be 0 or more, and not all 0, but they are {list(weights)}.")
    return shares / shares.sum()


def _union(models: Sequence[NgramModel], words: tuple[str, ...]) -> NgramTree:
    ids = {word: index for index, word in enumerate(words)}
    ngrams = []
    for model in models:
        renamed = np.array([ids[word] for word in model.words], dtype=np.int32)
        for length, level in enumerate(model.tree.levels, 1):
            ngrams.append(renamed[model.tree.ngrams(level, length)])
    return NgramTree.from_ngrams(len(words), ngrams)[0]


def _probabilities(
    model: NgramModel, words: tuple[str, ...], tree: NgramTree
) -> NDArray[np.float64]:
    """Return the probability that `model` gives each node of a tree over other word ids."""
    own_ids = model.encode(words)
    known = own_ids != UNK
    known[UNK] = True
    probs = np.ones(len(tree))
    matched = np.full(len(tree), ROOT, dtype=np.int32)
    for level in tree.levels:
        last = tree.word[level]
        scores, matched[level] = model.advance(matched[tree.parent[level]], own_ids[last])
        probs[level] = np.exp(scores) * known[last]
    return probs
