"""Pruning to a density, so that the arcs which stay differ in their words.

Most arcs of a search's lattice repeat a better one at other times or in another state of the LM.
Determinising would merge them, but would smear scores and times over neighbouring words. Thinning
only drops arcs, so every path that stays is a true one.
"""

import logging
import math
from dataclasses import replace

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.graph.openfst import Records
from csasr.lattice.lattice import NO_WORD, Lattice
from csasr.lattice.paths import Floats, Indices, arc_excess, best_arcs, viterbi

logger = logging.getLogger(__name__)

Mask = NDArray[np.bool_]


def thinned(lattice: Lattice, density: float = math.inf) -> Lattice:
    """Return at most `density` arcs for each word of the best path, which always stays.

    Of arcs that overlap in time, with one word and the same word best before it, only the best is
    taken, with its best path. The likeliest go first. Any room left goes to arcs that join those
    paths in new ways.
    """
    if not density >= 1:
        raise CsasrError(f"A density is 1 or more arcs for each word, not {density}.")
    arcs, weights = lattice.arcs, lattice.weights()
    src, dst, word = (arcs[name].astype(np.int64) for name in ("src", "dst", "word"))
    excess, best = arc_excess(arcs, weights), best_arcs(arcs, weights)
    excess[best] = -1
    way_in, way_on = viterbi(arcs, weights)[1], _least_of_each(src, excess)
    room = max(len(best), min(density * max(1, np.count_nonzero(word[best])), len(arcs)))

    pairs = np.where(src, word[way_in[src]], NO_WORD) * len(lattice.words) + word
    new = np.flatnonzero(_first_at_its_place(arcs, pairs, np.lexsort((excess, pairs))))
    new = new[np.argsort(excess[new], kind="stable")]
    sizes = _sizes_when_added(arcs, np.concatenate([best[:1], new]), way_in, way_on)
    chosen = sizes <= room

    kept_nodes = np.isin(np.arange(lattice.num_nodes), [0, *dst[chosen].tolist()])
    inside = np.flatnonzero(kept_nodes[src] & kept_nodes[dst])
    exits = (src * len(lattice.words) + word)[inside]
    joins = inside[_least_of_each(exits, np.where(chosen, -np.inf, excess)[inside])]
    joins = joins[~chosen[joins]]
    chosen[joins[np.argsort(excess[joins], kind="stable")[: int(room) - chosen.sum()]]] = True
    return lattice.keep(chosen)


def halved(lattice: Lattice) -> Lattice:
    """Return at most half the arcs, or the best path alone, marked as `oversized`."""
    return replace(thinned(lattice, max(1, lattice.density / 2)), oversized=True)


def report_oversized(title: str, count: int) -> None:
    if count:
        logger.info("%s: oversized lattices, which were pruned to fit: %d", title, count)


def _least_of_each(keys: Indices, costs: Floats) -> Indices:
    """Return, in the order of the distinct keys, where each has its least cost."""
    order = np.lexsort((costs, keys))
    return order[np.flatnonzero(np.diff(keys[order], prepend=-1))]


@numba.njit(cache=True, nogil=True)
def _first_at_its_place(arcs: Records, keys: Indices, order: Indices) -> Mask:
    """Return which arcs overlap in time with no earlier such arc of their key."""
    first = np.zeros(len(arcs), dtype=np.bool_)
    found = np.zeros(len(arcs), dtype=np.int64)
    count = 0
    for i in order:
        if count and keys[found[0]] != keys[i]:
            count = 0
        start, end = arcs[i]["start"], max(arcs[i]["end"], arcs[i]["start"] + 1)
        first[i] = True
        for j in found[:count]:
            if arcs[j]["start"] < end and start < max(arcs[j]["end"], arcs[j]["start"] + 1):
                first[i] = False
                break
        if first[i]:
            found[count] = i
            count += 1
    return first


@numba.njit(cache=True, nogil=True)
def _sizes_when_added(arcs: Records, order: Indices, way_in: Indices, way_on: Indices) -> Floats:
    """Add each arc with its best ways from and to the paths so far. Return the size by then."""
    sizes = np.zeros(len(arcs))
    sizes[:] = np.inf
    reached = np.zeros(len(way_in), dtype=np.bool_)
    reached[0] = reached[-1] = True
    added = np.zeros(len(arcs), dtype=np.int64)
    size = 0
    for i in order:
        if sizes[i] < np.inf:
            continue
        before, added[size] = size, i
        size += 1
        node = arcs[i]["src"]
        while not reached[node]:
            reached[node], added[size] = True, way_in[node]
            node, size = arcs[way_in[node]]["src"], size + 1
        node = arcs[i]["dst"]
        while not reached[node]:
            reached[node], added[size] = True, way_on[node]
            node, size = arcs[way_on[node]]["dst"], size + 1
        for j in added[before:size]:
            sizes[j] = size
    return sizes
