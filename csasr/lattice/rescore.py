"""Whole-lattice rescoring with an n-gram model."""

from dataclasses import replace

import numba
import numpy as np

from csasr.graph.openfst import Records
from csasr.lattice.lattice import NO_WORD, Lattice
from csasr.lm.ngram import EOS, NgramModel, Trie
from csasr.lm.step import step
from csasr.lm.tree import Ids

_COPY = np.dtype([("arc", "i4"), ("src", "i4"), ("dst", "i4"), ("lm", "f4")])


def rescore_with_ngram(lattice: Lattice, lm: NgramModel) -> Lattice:
    """Return the same paths, each with exactly this model's score as its `lm` score.

    Nodes are split by the model's state. A word that it lacks is scored as `<unk>`. A lattice of
    pieces needs a model over token symbols.
    """
    word_ids = lm.encode(lattice.words)
    capacity, count = 4 * lattice.num_arcs, -1
    while count < 0:
        copies: Records = np.empty(capacity, dtype=_COPY)
        count = _split_nodes(lattice.arcs, word_ids, lm.trie, lm.start, copies)
        capacity *= 4
    copies = copies.take(np.argsort(copies["dst"][:count], kind="stable"))
    split = lattice.take(copies["arc"])
    split.arcs["src"], split.arcs["dst"] = copies["src"], copies["dst"]
    return replace(split, scores={**split.scores, "lm": copies["lm"].copy()})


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
