"""Whole-lattice rescoring with an n-gram model."""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np

from csasr.graph.openfst import Records
from csasr.lattice.lattice import HOTWORD, NO_WORD, Lattice
from csasr.lattice.thinning import halved
from csasr.lm.ngram import EOS, NgramModel, Trie
from csasr.lm.step import step
from csasr.lm.tree import Ids

ARC_COPY = np.dtype([("arc", "i4"), ("src", "i4"), ("dst", "i4"), ("lm", "f4")])
MAX_ARCS = 4_000_000

Splitter = Callable[[Lattice, int], Records | None]
"""It returns an `ARC_COPY` for each arc in each LM state, or None past this many."""


def rescore_with_ngram(
    lattice: Lattice, lm: NgramModel, name: str = "lm", max_arcs: int = MAX_ARCS
) -> Lattice:
    """Return the same paths, each with exactly this model's score under `name`.

    A word that the model lacks is scored as `<unk>`, but a hotword keeps the LM score that the
    search gave it. A lattice of pieces needs a model over token symbols. One that would grow past
    `max_arcs` is thinned until it fits, and marked `oversized`.
    """
    return expand(lattice, partial(split_by_ngram, lm), name, max_arcs)


def expand(lattice: Lattice, split: Splitter, name: str, max_arcs: int) -> Lattice:
    """Split the nodes by an LM's states, and put its scores on the arcs."""
    while (copies := split(lattice, max(max_arcs, len(lattice.best_arcs())))) is None:
        lattice = halved(lattice)
    copies = copies.take(np.argsort(copies["dst"], kind="stable"))
    result = lattice.take(copies["arc"])
    result.arcs["src"], result.arcs["dst"] = copies["src"], copies["dst"]
    is_hotword = result.scores.get(HOTWORD, 0) != 0
    return result.with_score(name, np.where(is_hotword, result.scores["lm"], copies["lm"]))


def split_by_ngram(lm: NgramModel, lattice: Lattice, max_arcs: int) -> Records | None:
    word_ids, capacity = lm.encode(lattice.words), lattice.num_arcs
    while True:
        capacity = min(4 * capacity, max_arcs)
        copies: Records = np.empty(capacity, dtype=ARC_COPY)
        if (count := _split_nodes(lattice.arcs, word_ids, lm.trie, lm.start, copies)) >= 0:
            return copies[:count]
        if capacity == max_arcs:
            return None


@numba.njit(cache=True, nogil=True)
def _split_nodes(arcs: Records, word_ids: Ids, trie: Trie, start: int, copies: Records) -> int:
    """Copy each arc once for each LM state at its source. Return the count, or -1 if full."""
    last = arcs[-1]["dst"]
    # Node n becomes the new nodes first[n] up to first[n + 1].
    first = np.zeros(last + 2, dtype=np.int32)
    state_of = np.empty(len(copies) + 1, dtype=np.int32)
    slots = np.zeros(1024, dtype=np.int32)
    same_slot = np.empty(len(copies) + 1, dtype=np.int32)
    state_of[0], first[1] = start, 1
    count, num_nodes = 0, 1
    for i in range(len(arcs)):
        src, dst, word = arcs[i]["src"], arcs[i]["dst"], arcs[i]["word"]
        if count + first[src + 1] - first[src] > len(copies):
            return -1
        for source in range(first[src], first[src + 1]):
            score, state = 0.0, state_of[source]
            if word != NO_WORD or dst == last:
                score, state = step(trie, state, EOS if dst == last else word_ids[word])
            if dst == last:
                state = 0
            # A chained hash table, in which the entries for earlier nodes end a chain.
            slot = state % len(slots)
            target = slots[slot]
            while target >= first[dst] and state_of[target] != state:
                target = same_slot[target]
            if target < first[dst]:
                target = num_nodes
                state_of[target], same_slot[target], slots[slot] = state, slots[slot], target
                num_nodes += 1
            copy = copies[count]
            copy["arc"], copy["src"], copy["dst"], copy["lm"] = i, source, target, score
            count += 1
        first[dst + 1] = num_nodes
    return count
