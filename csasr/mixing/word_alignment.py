"""Links between the words of translations: IBM model 1, trained both ways to agree.

It has no preference for the diagonal, which would hide the very differences of word order that the
equivalence constraint looks for.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.mixing.equivalence import Link, Words

_ROUNDS = 8
_MAX_CELLS = 25_000_000  # A word with a word of its translation. They take about 4 GB.
_NO_LINK = 0.02  # What a word weighs against its links, for having no translation.
_LIKELY = 0.35

Ints = NDArray[np.int64]


def align_words(pairs: Sequence[tuple[Words, Words]]) -> list[set[Link]]:
    """Return the links of each pair of sentences, of which none is empty."""
    rows, columns = (np.array([len(pair[side]) for pair in pairs]) for side in (0, 1))
    sizes = rows * columns
    if sizes.sum() > _MAX_CELLS:
        raise CsasrError(
            f"{len(pairs):,} sentences are too many to align at once. Give their links in the "
            "table, from a tool such as eflomal, or mix the text in parts."
        )
    # A cell is a word of a sentence with a word of its translation.
    sentence = np.repeat(np.arange(len(pairs)), sizes)
    i, j = np.divmod(np.arange(sizes.sum()) - _starts(sizes)[sentence], columns[sentence])
    tokens = _starts(rows)[sentence] + i, _starts(columns)[sentence] + j
    left, right = (_word_ids([pair[side] for pair in pairs])[tokens[side]] for side in (0, 1))
    kinds, kind = np.unique(left * (right.max() + 1) + right, return_inverse=True)
    words = np.divmod(kinds, right.max() + 1)

    counts = np.bincount(kind).astype(float)
    for _ in range(_ROUNDS):
        both_ways = []
        for given, token in zip(words, reversed(tokens), strict=True):
            chance = (counts / np.bincount(given, counts)[given])[kind]
            both_ways.append(chance / (np.bincount(token, chance)[token] + _NO_LINK))
        posterior = np.sqrt(both_ways[0] * both_ways[1])
        counts = np.bincount(kind, posterior) + 1e-9

    links: list[set[Link]] = [set() for _ in pairs]
    for cell in np.flatnonzero(posterior > _LIKELY):
        links[sentence[cell]].add((int(i[cell]), int(j[cell])))
    return links


def _starts(sizes: Ints) -> Ints:
    return np.cumsum(sizes) - sizes


def _word_ids(sentences: Sequence[Words]) -> Ints:
    ids: dict[str, int] = {}
    return np.array([ids.setdefault(word, len(ids)) for word in chain(*sentences)], np.int64)
