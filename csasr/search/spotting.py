"""Matching a list's sounds against frames: a beam search over its trie."""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.graph.openfst import Records
from csasr.hotwords.bias import Bias
from csasr.hotwords.hearing import MAX_SLOTS, Ear, hear
from csasr.hotwords.sounds import SOUNDS
from csasr.hotwords.trie import ROOT, SoundTrie
from csasr.runtime.windows import LogProbs
from csasr.search.frames import checked
from csasr.search.token_passing import keep_best
from csasr.search.trellis import Floats, Ints
from csasr.text.tokens import TokenTable

MATCH = np.dtype(
    [
        ("node", "u4"),
        # The caller's name for the frame in which it began.
        ("lane", "i4"),
        # Of hearing its sounds so far.
        ("cost", "f4"),
        # The score that it began with, and what `Weights` make of the rest.
        ("score", "f4"),
    ]
)

# A match is dropped once it is this many nats less likely than chance, for the whole list.
_CHANCE_BEAM = 7.0
_SCHWA = SOUNDS.index("a")
# Nats a second: for any time that a match takes, and more for a pause beyond the usual.
_SLOW, _PAUSING, _USUAL_PAUSE = 0.75, 4.0, 0.3


class Weights(NamedTuple):
    """A match scores `evidence * its evidence + prior * its log prior - cost * its cost`."""

    evidence: float
    prior: float
    cost: float


class Spotter(NamedTuple):
    """The working memory for one utterance. All but the first three members change as it runs."""

    trie: SoundTrie
    ear: Ear
    weights: Weights
    matches: Records
    candidates: Records
    places: Ints
    before: Floats
    take: Floats
    stay: Floats


def make_spotter(bias: Bias, weights: Weights, limit: int) -> Spotter:
    """`limit` is the most matches that go on from a slot."""
    take, stay = np.empty((2, MAX_SLOTS, len(bias.ear.lost)), np.float32)
    return Spotter(
        *(bias.trie, bias.ear, weights, np.empty(limit + 1, MATCH), np.empty(3 * limit, MATCH)),
        *(np.zeros(len(bias.trie.nodes), np.int32), np.zeros(len(SOUNDS), np.float32), take, stay),
    )


@numba.njit(cache=True, nogil=True)
def spot_frame(
    spotter: Spotter, count: int, am: Floats, seconds: float, gain: float, floor: float
) -> tuple[int, float, int]:
    """Move the first `count` matches through a frame. The last may be a new one, in the root.

    Args:
        am: The frame's log-probabilities.
        seconds: Since the frame before.
        gain: What is added to all scores.
        floor: The lowest score that is kept.

    Returns:
        How many are left, and the last two results of `hear`.
    """
    num_slots, num_heard, loudest = hear(
        spotter.ear, am, spotter.before, spotter.take, spotter.stay
    )
    delay = _SLOW * seconds + _PAUSING * max(seconds - _USUAL_PAUSE, 0.0)
    for i in range(count):
        match = spotter.matches[i]
        own = 0.0 if match["node"] == ROOT else delay
        match["cost"] += own
        match["score"] += gain - spotter.weights.cost * own
    schwa = -np.log(spotter.ear.lost[_SCHWA])
    for slot in range(num_slots):
        count = _cross_slot(
            *(spotter.trie.nodes, spotter.weights, spotter.take[slot], spotter.stay[slot], schwa),
            *(spotter.matches, count, spotter.candidates, spotter.places, floor),
        )
    return count, num_heard, loudest


@numba.njit(cache=True, nogil=True)
def _cross_slot(
    nodes: Records,
    weights: Weights,
    take: Floats,
    stay: Floats,
    schwa: float,
    matches: Records,
    num_matches: int,
    candidates: Records,
    places: Ints,
    floor: float,
) -> int:
    """Let each match stay or take a sound, for which it may first skip an `a` at a cost."""
    limit, count = len(matches) - 1, 0
    for i in range(num_matches):
        match = matches[i]
        parent, skipped = match["node"], 0.0
        here = nodes[parent]
        base = match["score"] - weights.evidence * here["evidence"]
        base -= weights.prior * here["log_prior"]
        # The first round is for staying, the next for the children, the last for those of an `a`.
        first, stop, costs = parent, np.uint32(parent + (parent != ROOT)), stay
        while True:
            for n in range(first, stop):
                node = nodes[n]
                step = costs[node["sound"]] + skipped
                if node["evidence"] + node["log_prior"] + _CHANCE_BEAM > match["cost"] + step:
                    score = base + weights.evidence * node["evidence"] - weights.cost * step
                    score += weights.prior * node["log_prior"]
                    if score > floor:
                        new = candidates[count]
                        new["node"], new["lane"] = n, match["lane"]
                        new["cost"], new["score"] = match["cost"] + step, score
                        count += 1
                        if count == len(candidates):
                            count, floor = keep_best(candidates, count, limit, floor)
            if first != parent:
                if first == stop or nodes[first]["sound"] != _SCHWA:
                    break
                parent, skipped = first, skipped + schwa
            first, stop = nodes[parent]["first_child"], nodes[parent + 1]["first_child"]
            costs = take
    if count > limit:
        count, floor = keep_best(candidates, count, limit, floor)

    # `places` is never cleared: an entry counts only if the match there is in that node.
    num_matches = 0
    for i in range(count):
        node = candidates[i]["node"]
        if places[node] >= num_matches or matches[places[node]]["node"] != node:
            places[node], matches[num_matches] = num_matches, candidates[i]
            num_matches += 1
        elif candidates[i]["score"] > matches[places[node]]["score"]:
            matches[places[node]] = candidates[i]
    return num_matches


@numba.njit(cache=True, nogil=True)
def begin_match(match: np.void, lane: int, score: float) -> None:
    match["node"], match["lane"], match["cost"], match["score"] = ROOT, lane, 0.0, score


def likeliest_hotwords(
    bias: Bias,
    log_probs: LogProbs,
    tokens: TokenTable,
    frame_shift: float,
    count: int = 15,
    max_active: int = 4000,
) -> dict[str, float]:
    """Return up to `count` phrases by sound alone, best first, each with its log odds."""
    bias.check_tokens(tokens)
    odds = np.full(len(bias), -np.inf, np.float32)
    spotter = make_spotter(bias, Weights(1.0, 1.0, 1.0), max_active)
    _best_odds(spotter, checked(log_probs, tokens), frame_shift, odds)
    best = np.argsort(-odds, kind="stable")[:count].tolist()
    return {" ".join(bias.phrases[i].words): float(odds[i]) for i in best if odds[i] > -np.inf}


@numba.njit(cache=True, nogil=True)
def _best_odds(
    spotter: Spotter, log_probs: LogProbs, frame_shift: float, odds: NDArray[np.float32]
) -> None:
    nodes, endings = spotter.trie
    count = 0
    for am in log_probs:
        begin_match(spotter.matches[count], 0, 0.0)
        count, _, _ = spot_frame(spotter, count + 1, am, frame_shift, 0.0, -_CHANCE_BEAM)
        for match in spotter.matches[:count]:
            node = match["node"]
            for ending in endings[nodes[node]["first_ending"] : nodes[node + 1]["first_ending"]]:
                own = ending["evidence"] + ending["log_prior"] - match["cost"]
                odds[ending["phrase"]] = max(odds[ending["phrase"]], own)
