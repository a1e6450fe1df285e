"""Best paths and posteriors over a lattice's arcs, which are sorted by destination."""

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.graph.openfst import Records

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

_NEGLIGIBLE = 1e-6


@numba.njit(cache=True, nogil=True)
def viterbi(arcs: Records, weights: Floats) -> tuple[Floats, Indices]:
    """Return each node's best score from the start, and the last arc of that path."""
    forward = np.zeros(arcs[-1]["dst"] + 1)
    winner = np.zeros(len(forward), dtype=np.int64)
    for i in range(len(arcs)):
        dst = arcs[i]["dst"]
        score = forward[arcs[i]["src"]] + weights[i]
        if i == 0 or dst != arcs[i - 1]["dst"] or score > forward[dst]:
            forward[dst], winner[dst] = score, i
    return forward, winner


@numba.njit(cache=True, nogil=True)
def scores_to_end(arcs: Records, weights: Floats) -> Floats:
    """Return each node's best score on to the last node."""
    backward = np.zeros(arcs[-1]["dst"] + 1)
    backward[:-1] = -np.inf
    for i in range(len(arcs) - 1, -1, -1):
        src = arcs[i]["src"]
        backward[src] = max(backward[src], weights[i] + backward[arcs[i]["dst"]])
    return backward


@numba.njit(cache=True, nogil=True)
def best_arcs(arcs: Records, weights: Floats) -> Indices:
    """Return the arcs of the best path, in order."""
    _, winner = viterbi(arcs, weights)
    path = np.zeros(len(winner), dtype=np.int64)
    first, node = len(path), len(path) - 1
    while node:
        first -= 1
        path[first] = winner[node]
        node = arcs[path[first]]["src"]
    return path[first:]


@numba.njit(cache=True, nogil=True)
def arc_excess(arcs: Records, weights: Floats) -> Floats:
    """Return how far the best path through each arc is behind the best of all; `inf` if none.

    Rounding never lets an arc come out better than those that lead to it and on from it.
    """
    forward, _ = viterbi(arcs, weights)
    ahead = np.zeros(len(forward))
    ahead[:-1] = np.inf
    excess = np.zeros(len(arcs))
    for i in range(len(arcs) - 1, -1, -1):
        src, dst = arcs[i]["src"], arcs[i]["dst"]
        excess[i] = forward[dst] - (forward[src] + weights[i]) + ahead[dst]
        ahead[src] = min(ahead[src], excess[i])
    return excess


@numba.njit(cache=True, nogil=True)
def arc_posteriors(arcs: Records, weights: Floats) -> Floats:
    """Return the share of the lattice's probability that passes through each arc."""
    forward = np.zeros(arcs[-1]["dst"] + 1)
    share = np.zeros(len(arcs))
    stop = 0
    for node in range(1, len(forward)):
        first, best, total = stop, -np.inf, 0.0
        while stop < len(arcs) and arcs[stop]["dst"] == node:
            share[stop] = forward[arcs[stop]["src"]] + weights[stop]
            best = max(best, share[stop])
            stop += 1
        for i in range(first, stop):
            share[i] = np.exp(share[i] - best)
            total += share[i]
        for i in range(first, stop):
            share[i] /= total
        forward[node] = best + np.log(total)

    through = np.zeros(len(forward))
    through[-1] = 1.0
    for i in range(len(arcs) - 1, -1, -1):
        share[i] *= through[arcs[i]["dst"]]
        through[arcs[i]["src"]] += share[i]
    return share


@numba.njit(cache=True, nogil=True)
def word_posteriors(arcs: Records, posteriors: Floats, path: Indices) -> Floats:
    """Return, for each arc of a path, its word's highest posterior in any of its frames.

    This is the C_max of Wessel et al. (2001): the same word at slightly other times counts.
    """
    num_frames = 0
    for i in range(len(arcs)):
        num_frames = max(num_frames, arcs[i]["end"] + 1)
    word_at = np.zeros(num_frames, dtype=np.int64)
    for i in path:
        word_at[arcs[i]["start"] : arcs[i]["end"]] = arcs[i]["word"]
    support = np.zeros(num_frames)
    for i in range(len(arcs)):
        if posteriors[i] > _NEGLIGIBLE:
            for frame in range(arcs[i]["start"], arcs[i]["end"]):
                if word_at[frame] == arcs[i]["word"]:
                    support[frame] += posteriors[i]
    peaks = np.zeros(len(path))
    for nth in range(len(path)):
        peaks[nth] = posteriors[path[nth]]
        for frame in range(arcs[path[nth]]["start"], arcs[path[nth]]["end"]):
            peaks[nth] = max(peaks[nth], min(support[frame], 1.0))
    return peaks
