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
        # The same, with the strays at its edges counted several times.
        ("paid", "f4"),
        # The score that it began with and its node's bonus, less what it has paid.
        ("score", "f4"),
    ]
)

_SCHWA = SOUNDS.index("a")
# Nats a second: for any time that a match takes, and more for a pause beyond the usual.
_SLOW, _PAUSING, _USUAL_PAUSE = 0.75, 4.0, 0.3
# Were strays as cheap before a second sound or after the last, a match would swallow short words.
_EDGE_SCALE = 3.0
# A match stays, or goes to a child, or to a child of an `a`.
_MOST_FOLLOWERS = 1 + 2 * len(SOUNDS)
_WIDE_BEAM, _FLOOR, _MANY_MATCHES = 8.0, -20.0, 4000
_COST_DECIDES = 1e4


class Weights(NamedTuple):
    """A node's bonus is `evidence` times its evidence, and `prior` times its log prior.

    A match is dropped when the log odds that it can expect to end with are below `-beam`. Of
    two in one node, the better is judged with `doubt` more for each nat of their costs.
    """

    evidence: float
    prior: float
    beam: float
    doubt: float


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
    candidates = np.empty(3 * limit + _MOST_FOLLOWERS, MATCH)
    return Spotter(
        *(bias.trie, bias.ear, weights, np.empty(limit + 1, MATCH), candidates),
        *(np.zeros(len(bias.trie.nodes), np.int32), np.zeros(len(SOUNDS), np.float32), take, stay),
    )


@numba.njit(cache=True, nogil=True)
def spot_frame(
    spotter: Spotter, count: int, am: Floats, top: float, seconds: float, gain: float, floor: float
) -> tuple[int, float, int]:
    """Move the first `count` matches through a frame. The last may be a new one, in the root.

    Args:
        am: The frame's log-probabilities.
        top: The highest of them.
        seconds: Since the frame before.
        gain: What is added to all scores.
        floor: The lowest score that is kept.

    Returns:
        How many are left, and the last two results of `hear`.
    """
    trie, ear, weights, matches, candidates, places, before, take, stay = spotter
    num_slots, num_heard, loudest = hear(ear, am, top, before, take, stay)
    delay = _SLOW * seconds + _PAUSING * max(seconds - _USUAL_PAUSE, 0.0)
    for i in range(count):
        own = 0.0 if matches[i]["node"] == ROOT else delay
        matches[i]["cost"] += own
        matches[i]["paid"] += own
        matches[i]["score"] += gain - own
    schwa = -np.log(ear.lost[_SCHWA])
    for slot in range(num_slots):
        count = _extend(
            trie.nodes, weights, take[slot], stay[slot], schwa, matches, count, candidates, floor
        )
        count = _merge(candidates, count, weights.doubt, places, matches)
    return count, num_heard, loudest


@numba.njit(cache=True, nogil=True)
def _extend(
    nodes: Records,
    weights: Weights,
    take: Floats,
    stay: Floats,
    schwa: float,
    matches: Records,
    num_matches: int,
    candidates: Records,
    floor: float,
) -> int:
    """Let each match stay or take a sound, for which it may skip an `a`. Count the candidates."""
    limit, count = len(matches) - 1, 0
    for i in range(num_matches):
        match = matches[i]
        parent, least = match["node"], match["cost"] - weights.beam
        here = nodes[parent]
        first, stop = here["first_child"], nodes[parent + np.uint32(1)]["first_child"]
        if parent != ROOT:
            step = stay[here["sound"]]
            paid = step * (_EDGE_SCALE if first == stop or parent < nodes[1]["first_child"] else 1)
            _follow(candidates[count], match, parent, step, paid, match["score"] - paid)
            count += (here["promise"] - step > least) & (match["score"] - paid > floor)
        base, skipped = match["score"] - _bonus(here, weights), 0.0
        while first < stop:
            for child in range(first, stop):
                node = nodes[child]
                step = take[node["sound"]] + skipped
                if node["promise"] - step > least:
                    score = base + _bonus(node, weights) - step
                    _follow(candidates[count], match, child, step, step, score)
                    count += score > floor
            # `a` is the first of the sounds, so only a first child can be one.
            if nodes[first]["sound"] != _SCHWA:
                break
            first, stop = nodes[first]["first_child"], nodes[first + np.uint32(1)]["first_child"]
            skipped += schwa
        if count > len(candidates) - _MOST_FOLLOWERS:
            count, floor = keep_best(candidates, count, limit, floor)
    return keep_best(candidates, count, limit, floor)[0] if count > limit else count


@numba.njit(cache=True, nogil=True)
def _merge(candidates: Records, count: int, doubt: float, places: Ints, matches: Records) -> int:
    """Keep each node's best candidate as a match, and count them."""
    # `places` is never cleared: an entry counts only if the match there is in that node.
    num_matches = 0
    for i in range(count):
        node = candidates[i]["node"]
        place = np.uint32(places[node])
        if place >= num_matches or matches[place]["node"] != node:
            places[node], matches[num_matches] = num_matches, candidates[i]
            num_matches += 1
        else:
            ahead = candidates[i]["score"] - matches[place]["score"]
            if ahead > doubt * (candidates[i]["cost"] - matches[place]["cost"]):
                matches[place] = candidates[i]
    return num_matches


@numba.njit(cache=True, nogil=True)
def _bonus(node: np.void, weights: Weights) -> float:
    return weights.evidence * node["evidence"] + weights.prior * node["log_prior"]


@numba.njit(cache=True, nogil=True)
def _follow(new: np.void, old: np.void, node: int, cost: float, paid: float, score: float) -> None:
    new["node"], new["lane"], new["score"] = node, old["lane"], score
    new["cost"], new["paid"] = old["cost"] + cost, old["paid"] + paid


@numba.njit(cache=True, nogil=True)
def begin_match(match: np.void, lane: int, score: float) -> None:
    match["node"], match["lane"], match["score"] = ROOT, lane, score
    match["cost"] = match["paid"] = 0.0


def likeliest_hotwords(
    bias: Bias,
    log_probs: LogProbs,
    tokens: TokenTable,
    frame_shift: float,
    count: int = 15,
) -> dict[str, float]:
    """Return up to `count` phrases by sound alone, best first, each with its log odds."""
    bias.check_tokens(tokens)
    odds = np.full(len(bias), -np.inf, np.float32)
    spotter = make_spotter(bias, Weights(1.0, 1.0, _WIDE_BEAM, _COST_DECIDES), _MANY_MATCHES)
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
        count, _, _ = spot_frame(spotter, count + 1, am, am.max(), frame_shift, 0.0, _FLOOR)
        for match in spotter.matches[:count]:
            node = match["node"]
            for ending in endings[nodes[node]["first_ending"] : nodes[node + 1]["first_ending"]]:
                own = ending["evidence"] + ending["log_prior"] - match["cost"]
                odds[ending["phrase"]] = max(odds[ending["phrase"]], own)
