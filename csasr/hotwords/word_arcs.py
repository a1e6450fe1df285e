"""Putting hotwords into a lattice as the user spelled them, with their `hotword` scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csasr.graph.openfst import Records
from csasr.hotwords.vocabulary import KnownWords, LabelTrie
from csasr.lattice.lattice import WORD_ARC, Lattice

SCORE = "hotword"

_NAMES = ("am", "lm", SCORE)
# New nodes are numbered in the gaps that this leaves between the old ones.
_SPREAD = 1 << 32


class NewArc(NamedTuple):
    word: str
    lang: int
    start: int
    end: int
    am: float
    lm: float
    hotword: float


class Chain(NamedTuple):
    """Words that lead from one node of a lattice to another, through new nodes."""

    src: int
    dst: int
    arcs: Sequence[NewArc]


def find_phrases(
    lattice: Lattice, candidates: NDArray[np.intp], known: KnownWords, weights: NDArray[np.float64]
) -> Iterator[tuple[int, list[int]]]:
    """Yield each listed phrase that these arcs spell, and its arcs.

    Of the ways in which a phrase of several words leads between two nodes, only the best counts.
    """
    partial: dict[int, dict[tuple[int, LabelTrie], tuple[float, list[int]]]] = defaultdict(dict)
    rows = lattice.arcs[candidates].tolist()
    for arc, (src, dst, word, *_) in zip(candidates.tolist(), rows, strict=True):
        ways = [((src, known.trie), (0.0, [])), *partial[src].items()]
        for (origin, node), (score, path) in ways:
            if child := node.children.get(word):
                way = score + weights[arc], [*path, arc]
                if child.phrase is not None and not path:
                    yield child.phrase, [arc]
                partial[dst][origin, child] = max(way, partial[dst].get((origin, child), way))
    for own in partial.values():
        for (_, node), (_, path) in own.items():
            if node.phrase is not None and len(path) > 1:
                yield node.phrase, path


def with_chains(lattice: Lattice, dropped: Sequence[int], chains: Sequence[Chain]) -> Lattice:
    """Return the lattice without the arcs `dropped`, and with these chains.

    Only the arcs that are dropped may have labels beyond `lattice.words`.
    """
    lattice = replace(
        lattice, scores={**lattice.scores, SCORE: np.zeros_like(lattice.scores["am"])}
    )
    if not chains:
        return lattice
    kept = lattice.take(np.delete(np.arange(lattice.num_arcs), dropped))
    used, kept.arcs["word"] = np.unique(kept.arcs["word"], return_inverse=True)
    labels = {lattice.words[word]: label for label, word in enumerate(used.tolist())}

    rows: list[tuple[int, ...]] = []
    ends: list[tuple[int, int]] = []
    scores = []
    for src, dst, new_arcs in chains:
        inner = (dst - 1) * _SPREAD + len(rows)
        ends += pairwise([src * _SPREAD, *range(inner + 1, inner + len(new_arcs)), dst * _SPREAD])
        for word, lang, start, end, *own in new_arcs:
            rows.append((0, 0, labels.setdefault(word, len(labels)), lang, start, end))
            scores.append(own)
    arcs: Records = np.concatenate([kept.arcs, np.array(rows, WORD_ARC)])
    old_ends = np.column_stack([kept.arcs["src"], kept.arcs["dst"]]).astype(np.int64) * _SPREAD
    _, nodes = np.unique(np.append(old_ends, ends), return_inverse=True)
    arcs["src"], arcs["dst"] = nodes[::2], nodes[1::2]
    columns = zip(_NAMES, np.array(scores, np.float32).T, strict=True)
    joined = {name: np.concatenate([kept.scores[name], column]) for name, column in columns}
    whole = replace(lattice, arcs=arcs, scores=joined, words=tuple(labels))
    return whole.take(np.argsort(arcs["dst"], kind="stable"))
