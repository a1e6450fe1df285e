"""Interpolated modified Kneser-Ney (Chen and Goodman), estimated as KenLM's `lmplz` does."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.lm.ngram import BOS, NEVER, NgramModel
from csasr.lm.stream import Stream
from csasr.lm.tree import ABSENT, ROOT, Ids, NgramTree

FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
"""By count, for an order with too few rare n-grams to estimate its own."""


class _Level(NamedTuple):
    """The n-grams of one order. `parent` and `suffix` count from the start of the order below."""

    parent: Ids
    word: Ids
    suffix: Ids
    counts: Ids


def train_kneser_ney(
    sentences: Iterable[Sequence[str]] | Stream, order: int, vocabulary: Iterable[str] = ()
) -> NgramModel:
    """Return a normalised model of the sentences, however few they are.

    Empty sentences and literal `<s>` and `</s>` are passed over. The model's order is lower than
    `order` if no sentence is long enough for it.

    Args:
        sentences: Words, already normalised.
        order: The length of the longest n-grams.
        vocabulary: Words to add as unigrams if the text lacks them. They are equally likely, or,
            given a mapping to positive weights such as frequencies, as likely as their weights.
    """
    if order < 1:
        raise CsasrError(f"An n-gram order must be 1 or more, not {order}.")
    words, stream = sentences if isinstance(sentences, Stream) else Stream.of(sentences)
    if not len(stream):
        raise CsasrError("The text has no words to train a language model on.")
    unseen = sorted(set(vocabulary).difference(words))
    weights = [vocabulary[word] if isinstance(vocabulary, Mapping) else 1.0 for word in unseen]
    base = _base_distribution(len(words), np.array(weights, dtype=np.float64))
    levels = list(_count(stream, len(base), order))
    return NgramModel((*words, *unseen), *_estimate(levels, base))


def discounts(counts: Ids) -> NDArray[np.float64]:
    """Return what to take from a count of 0, 1, 2, and 3 or more, given one order's counts."""
    times = np.bincount(np.minimum(counts, 5), minlength=5)
    if times[1:4].all():
        small = np.arange(1, 4)
        found = small - (small + 1) * times[1] / (times[1] + 2 * times[2]) * times[2:5] / times[1:4]
        if (found > 1e-6).all():
            return np.append(0.0, found)
    return np.array(FALLBACK_DISCOUNTS)


def _base_distribution(num_seen: int, unseen_weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return what the unigrams are smoothed with: uniform, but for the shares of unseen words."""
    if not (np.isfinite(unseen_weights) & (unseen_weights > 0)).all():
        raise CsasrError("The weights of a vocabulary must be positive numbers.")
    shares = np.ones(num_seen + len(unseen_weights))
    shares[num_seen:] = unseen_weights * len(unseen_weights) / unseen_weights.sum()
    shares[BOS] = 0
    return shares / shares.sum()


def _count(stream: Ids, num_words: int, order: int) -> Iterator[_Level]:
    """Yield each order's n-grams with their adjusted counts.

    An n-gram's adjusted count is the number of different words before it. Those of the top order
    and those that start a sentence have none, and keep their plain count.
    """
    counts = np.bincount(stream, minlength=num_words).astype(np.int32)
    counts[BOS] = 0
    roots = np.zeros(num_words, dtype=np.int32)
    level = _Level(roots, np.arange(num_words, dtype=np.int32), roots, counts)
    ending_at = stream
    for _ in range(order - 1):
        longer, ending_at = _extend(stream, ending_at, num_words)
        if not len(longer.word):
            break
        preceded = np.bincount(longer.suffix, minlength=len(level.word))
        np.copyto(level.counts, preceded, where=preceded > 0)
        yield level
        level = longer
    yield level


def _extend(stream: Ids, ending_at: Ids, num_words: int) -> tuple[_Level, Ids]:
    """Count the next order. `ending_at` gives the n-gram, or `ABSENT`, that ends at each word."""
    ends = np.flatnonzero((ending_at[:-1] != ABSENT) & (stream[1:] != BOS)).astype(np.int32) + 1
    keys = ending_at[ends - 1].astype(np.int64) * num_words + stream[ends]
    keys, ends = _sorted_by_key(keys, ends)
    is_new = np.diff(keys, prepend=-1) != 0
    del keys
    examples = ends[is_new]
    counts = np.diff(np.flatnonzero(is_new), append=len(ends)).astype(np.int32)
    longer_at = np.full(len(stream), ABSENT, dtype=np.int32)
    longer_at[ends] = is_new.cumsum(dtype=np.int32) - 1
    return _Level(ending_at[examples - 1], stream[examples], ending_at[examples], counts), longer_at


def _sorted_by_key(keys: NDArray[np.int64], places: Ids) -> tuple[NDArray[np.int64], Ids]:
    """Where both fit in one number, sorting that is several times faster than sorting an index."""
    bits = int(places.max(initial=0)).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(keys)
        return keys[order], places[order]
    keys <<= bits
    keys |= places
    keys.sort()
    places = (keys & (1 << bits) - 1).astype(np.int32)
    keys >>= bits
    return keys, places


def _estimate(
    levels: list[_Level], base: NDArray[np.float64]
) -> tuple[NgramTree, NDArray[np.float32], NDArray[np.float32]]:
    """Return the tree and its weights. `levels` is emptied on the way, to save memory."""
    size = 1 + sum(len(level.word) for level in levels)
    parent, word = np.full(size, ABSENT, dtype=np.int32), np.full(size, ABSENT, dtype=np.int32)
    log_prob, backoff = np.zeros(size, dtype=np.float32), np.zeros(size, dtype=np.float32)
    contexts = slice(ROOT, ROOT + 1)
    probs = base
    while levels:
        level = levels.pop(0)
        nodes = slice(contexts.stop, contexts.stop + len(level.word))
        lower = probs if contexts.start == ROOT else probs[level.suffix]
        probs, reserved = _interpolate(level, lower, contexts.stop - contexts.start)
        parent[nodes], word[nodes] = level.parent + contexts.start, level.word
        log_prob[nodes] = np.log(np.maximum(probs, np.exp(NEVER)))
        backoff[contexts] = np.log(reserved)
        contexts = nodes
    backoff[ROOT] = 0
    return NgramTree(parent, word), log_prob, backoff


def _interpolate(
    level: _Level, lower: NDArray[np.float64], num_contexts: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each n-gram's probability, and the share that each context gives the lower order."""
    taken = discounts(level.counts)[np.minimum(level.counts, 3)]
    totals = np.bincount(level.parent, level.counts, num_contexts)
    freed = np.bincount(level.parent, taken, num_contexts)
    probs = (level.counts - taken + freed[level.parent] * lower) / totals[level.parent]
    return probs, np.divide(freed, totals, out=np.ones(num_contexts), where=totals > 0)
