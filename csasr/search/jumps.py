"""The search with hotwords, which jump over the graph from one word boundary to another.

A match begins with the score of the best hypothesis that is between words. One that is complete,
and likely enough, lands in the graph as a new hypothesis, and from there on it is one like any
other. In between, the trellis has a lane of links for each frame in which a live match began.
The link that lands has the match's doubt in place of an LM score.
Nothing looks ahead or goes back, so frames can come one at a time.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.graph.openfst import Records
from csasr.runtime.windows import LogProbs
from csasr.search.spotting import MATCH, Spotter, begin_match, spot_frame
from csasr.search.token_passing import keep_best, pass_tokens
from csasr.search.trellis import HOTWORD_END, IN_HOTWORD, Floats, Ints, Links

HEARD = np.dtype([("frame", "i4"), ("sounds", "f4"), ("token", "i4")])
"""How many new sounds a frame has, and its loudest token."""

_LANES, _TAKE_OFFS, _LANDINGS = 64, 8, 4
MORE_NODES = _LANES + 2 * _LANDINGS
MORE_LINKS = MORE_NODES + _TAKE_OFFS
"""The room that a frame needs beyond the search's `max_active`."""

# Beyond `least_share`, so that not even the faintest of sounds is made of silence.
_LEAST_ODDS = 0.5
# Of a score above the ceiling. What is left still tells the better of two clear matches.
_GIVEN_BACK = 0.85


class Rules(NamedTuple):
    """The constants of a search with one list.

    Attributes:
        landings: For each phrase, the `LANDING` after its last word.
        root: The state in which the LM has no history.
        first_word: The first of the word labels, of which each of the trie's endings has two:
            for landing in its last word's context, and for backing off from there.
        take_off: The score of beginning any hotword.
        ceiling: About the most that a whole jump scores, beside the best token of each frame.
        thresholds: For each phrase, the log odds that a match should have.
    """

    landings: Records
    root: int
    first_word: int
    take_off: float
    ceiling: float
    thresholds: Floats
    least_share: float
    lm_scale: float
    word_bonus: float
    search_beam: float
    lattice_beam: float
    max_active: int
    frame_shift: float


@numba.njit(cache=True, nogil=True)
def pass_tokens_and_jump(
    states: Records,
    arcs: Records,
    log_probs: LogProbs,
    frames: NDArray[np.intp],
    tops: Floats,
    last_frame: int,
    rules: Rules,
    spotter: Spotter,
    num_matches: int,
    active: Ints,
    scores: Floats,
    num_active: int,
    links: Links,
    heard: Records,
) -> tuple[int, int, int]:
    """Do as `pass_tokens` does, and fill `heard`. Return the counts of nodes, links and matches."""
    first_lane = rules.max_active + 2 * _LANDINGS
    take_offs, complete = np.empty(len(active), MATCH), np.empty(4 * _LANDINGS, MATCH)
    busy = np.empty(_LANES, np.bool_)
    _mark_lanes(spotter.matches, num_matches, busy)
    num_links = 0
    for row in range(len(frames)):
        frame, top = frames[row], tops[row]
        num_take_offs, best = _between_words(states, active, scores, num_active, rules, take_offs)
        new_lane = 0
        while new_lane < _LANES and busy[new_lane]:
            new_lane += 1
        if num_take_offs and new_lane < _LANES:
            begin_match(spotter.matches[num_matches], new_lane, best + rules.take_off)
            num_matches += 1

        num_active, count, shift = pass_tokens(
            states, arcs, log_probs[row : row + 1], frames[row : row + 1], rules.lm_scale,
            rules.word_bonus, rules.search_beam, rules.max_active, active, scores, num_active,
            links[num_links:],
        )  # fmt: skip
        num_links += count
        floor = -np.inf
        for node in range(num_active):
            floor = max(floor, scores[node] - rules.search_beam)
        seconds, last_frame = (frame - last_frame) * rules.frame_shift, frame
        num_matches, heard[row]["sounds"], heard[row]["token"] = spot_frame(
            spotter, num_matches, log_probs[row], top, seconds, top - shift, floor
        )
        heard[row]["frame"] = frame

        _mark_lanes(spotter.matches, num_matches, busy)
        for lane in range(_LANES):
            for i in range(0 if not busy[lane] else num_take_offs if lane == new_lane else 1):
                src = take_offs[i]["node"] if lane == new_lane else first_lane + lane
                score = take_offs[i]["score"] if lane == new_lane else 0.0
                _link(links[num_links], frame, src, first_lane + lane, 0, top, 0.0, score)
                num_links += 1

        for i in range(_complete(spotter, num_matches, new_lane, rules, floor, complete)):
            match = complete[i]
            landing = rules.landings[spotter.trie.endings[match["node"]]["phrase"]]
            am, doubt = top - match["paid"], match["cost"]
            for backs_off in range(landing["state"] == rules.root, 2):
                lm = landing["backoff"] if backs_off else 0.0
                active[num_active] = rules.root if backs_off else landing["state"]
                scores[num_active] = match["score"] + rules.lm_scale * lm
                src, word = first_lane + match["lane"], rules.first_word + 2 * match["node"]
                _link(links[num_links], frame, src, num_active, word + backs_off, am, -doubt, 0.0)
                num_active, num_links = num_active + 1, num_links + 1
    return num_active, num_links, num_matches


@numba.njit(cache=True, nogil=True)
def _between_words(
    states: Records, active: Ints, scores: Floats, num_active: int, rules: Rules, found: Records
) -> tuple[int, float]:
    """Find the best few hypotheses that are between words. Return their count and best score."""
    count, floor = 0, -np.inf
    for node in range(num_active):
        if scores[node] > floor and states[active[node]]["final"] < np.inf:
            found[count]["node"], found[count]["score"] = node, scores[node]
            count, floor = count + 1, max(floor, scores[node] - rules.lattice_beam)
    count, _ = keep_best(found, count, _TAKE_OFFS, floor)
    best = -np.inf
    for i in range(count):
        best = max(best, found[i]["score"])
    return count, best


@numba.njit(cache=True, nogil=True)
def _complete(
    spotter: Spotter, num_matches: int, new_lane: int, rules: Rules, floor: float, found: Records
) -> int:
    """Find the best few matches that may land, and count them.

    Each has its ending in place of its node, and its doubt in place of its cost.
    """
    nodes, endings = spotter.trie
    count = 0
    for i in range(num_matches):
        match = spotter.matches[i]
        node = nodes[match["node"]]
        for number in range(node["first_ending"], nodes[match["node"] + 1]["first_ending"]):
            odds, log_prior = node["evidence"] - match["cost"], endings[number]["log_prior"]
            lack = max(rules.thresholds[endings[number]["phrase"]] - odds - log_prior, 0.0)
            gain = rules.take_off + spotter.weights.prior * log_prior - match["paid"]
            doubt = max(spotter.weights.doubt * lack, _GIVEN_BACK * (gain - rules.ceiling))
            score = match["score"] + spotter.weights.prior * (log_prior - node["log_prior"]) - doubt
            is_heard = odds > rules.least_share * node["evidence"] + _LEAST_ODDS
            if score > floor and is_heard and match["lane"] != new_lane:
                found[count] = match
                found[count]["node"], found[count]["score"] = number, score
                found[count]["cost"] = doubt
                count, floor = count + 1, max(floor, score - rules.lattice_beam)
                if count == len(found):
                    count, floor = keep_best(found, count, _LANDINGS, floor)
    return keep_best(found, count, _LANDINGS, floor)[0] if count else 0


@numba.njit(cache=True, nogil=True)
def _mark_lanes(matches: Records, count: int, busy: NDArray[np.bool_]) -> None:
    busy[:] = False
    for i in range(count):
        busy[matches[i]["lane"]] = True


@numba.njit(cache=True, nogil=True, inline="always")
def _link(
    link: np.void, frame: int, src: int, dst: int, word: int, am: float, lm: float, score: float
) -> None:
    link["frame"], link["src"], link["dst"], link["word"] = frame, src, dst, word
    link["token"] = HOTWORD_END if word else IN_HOTWORD
    link["am"], link["lm"], link["score"] = am, lm, score
