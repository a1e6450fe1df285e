"""The inner loop of the search: Viterbi beam search over the graph's arrays."""

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.graph.openfst import Records
from csasr.runtime.windows import LogProbs
from csasr.search.trellis import Floats, Ints, Links
from csasr.text.tokens import BLANK

_CANDIDATE = np.dtype([("src", "i4"), ("arc", "i4"), ("score", "f4")])
_BINS = 256
_UNSORTED_ARCS = 2
"""A state's blank and self-loop come before its other arcs, which are sorted by cost."""


@numba.njit(cache=True, nogil=True)
def pass_tokens(
    states: Records,
    arcs: Records,
    log_probs: LogProbs,
    frames: NDArray[np.intp],
    lm_scale: float,
    word_bonus: float,
    beam: float,
    limit: int,
    active: Ints,
    scores: Floats,
    num_active: int,
    links: Links,
) -> tuple[int, int, float]:
    """Move the hypotheses through some frames.

    Args:
        states: The graph's states.
        arcs: The graph's arcs.
        log_probs: One row for each frame to search.
        frames: The number of each of those frames in the utterance.
        lm_scale: See `Scales`.
        word_bonus: See `Scales`.
        beam: How far a hypothesis may fall behind the best.
        limit: The most arcs that are taken in a frame.
        active: The state of each hypothesis, updated in place, with room for `limit` or more.
        scores: Their scores, updated in place. They are kept near 0.
        num_active: How many there are.
        links: Room for `limit` links a frame.

    Returns:
        How many hypotheses are left, the count of links, and what was taken off all scores.
    """
    candidates = np.empty(3 * limit, dtype=_CANDIDATE)
    slots = np.empty(8 * limit, dtype=np.int32)
    # Unsigned, so that Numba does not test these indices for being negative.
    firsts, stops = np.empty(len(active), np.uint32), np.empty(len(active), np.uint32)
    num_links, shift = 0, 0.0
    for row in range(len(frames)):
        am = log_probs[row]
        most_gain = -np.inf
        for token in range(BLANK + 1, len(am)):
            most_gain = max(most_gain, am[token] + max(word_bonus, 0.0))
        # In a loop of their own, the cache misses of these reads overlap.
        leader = 0
        for node in range(num_active):
            state = states[active[node]]
            firsts[node], stops[node] = state["first_arc"], state["first_arc"] + state["num_arcs"]
            if scores[node] > scores[leader]:
                leader = node

        # The leader goes first, as that raises the cutoff soonest.
        count, cutoff = 0, -np.inf
        for turn in range(num_active):
            node = leader if turn == 0 else 0 if turn == leader else turn
            first, so_far = firsts[node], scores[node]
            for i in range(first, stops[node]):
                score = so_far - lm_scale * arcs[i]["cost"]
                if score + most_gain <= cutoff and i >= first + _UNSORTED_ARCS:
                    break
                score += am[np.uint32(arcs[i]["ilabel"] - 1)]
                score += word_bonus if arcs[i]["olabel"] else 0.0
                if score > cutoff:
                    candidate = candidates[count]
                    candidate["src"], candidate["arc"], candidate["score"] = node, i, score
                    count += 1
                    cutoff = max(cutoff, score - beam)
                    if count == len(candidates):
                        count, cutoff = keep_best(candidates, count, limit, cutoff)
        count, cutoff = keep_best(candidates, count, limit, cutoff)

        # Candidates that reach the same state share a node, found in an open hash table.
        mask = 1
        while mask < 3 * count:
            mask = 2 * mask + 1
        slots[: mask + 1] = -1
        num_active = 0
        for i in range(count):
            arc = arcs[candidates[i]["arc"]]
            score = candidates[i]["score"] - cutoff
            slot = (np.int64(arc["dst"]) * 2654435761 >> 12) & mask
            while slots[slot] >= 0 and active[slots[slot]] != arc["dst"]:
                slot = (slot + 1) & mask
            if slots[slot] < 0:
                slots[slot], active[num_active], scores[num_active] = num_active, arc["dst"], score
                num_active += 1
            scores[slots[slot]] = max(scores[slots[slot]], score)
            link = links[num_links + i]
            link["frame"], link["src"], link["dst"] = frames[row], candidates[i]["src"], slots[slot]
            link["token"], link["word"] = arc["ilabel"] - 1, arc["olabel"]
            link["am"], link["lm"], link["score"] = am[arc["ilabel"] - 1], -arc["cost"], score
        num_links += count
        shift += cutoff
    return num_active, num_links, shift


@numba.njit(cache=True, nogil=True)
def keep_best(candidates: Records, count: int, limit: int, cutoff: float) -> tuple[int, float]:
    """Keep at most `limit` of the candidates above the cutoff. Return their count and a cutoff."""
    if count <= limit:
        kept = 0
        for i in range(count):
            candidates[kept] = candidates[i]
            kept += candidates[i]["score"] >= np.float32(cutoff)
        return kept, cutoff
    best = -np.inf
    for i in range(count):
        best = max(best, candidates[i]["score"])
    # A cutoff that has met the best score leaves only ties, which all fall in the first bin.
    per_nat = _BINS / max(best - cutoff, 1e-2)
    sizes = np.zeros(_BINS + 1, dtype=np.int32)
    for i in range(count):
        sizes[int(min((best - candidates[i]["score"]) * per_nat, _BINS))] += 1
    last_bin, room = 0, limit
    while last_bin < _BINS - 1 and sizes[last_bin] < room:
        room -= sizes[last_bin]
        last_bin += 1
    kept = 0
    for i in range(count):
        depth = int(min((best - candidates[i]["score"]) * per_nat, _BINS))
        if depth < last_bin or (depth == last_bin and room):
            room -= depth == last_bin
            candidates[kept] = candidates[i]
            kept += 1
    return kept, max(cutoff, best - (last_bin + 1) / per_nat)
