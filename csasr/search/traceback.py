"""Reading paths and their words off a trellis, without making a lattice."""

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.graph.openfst import Records
from csasr.search.trellis import LINK, Floats, Ints, Links
from csasr.text.tokens import BLANK

# A word in the making often leads by a little, and would hide the whole word that it begins with.
_WHOLE_WORD_BONUS = 3.0


@numba.njit(cache=True, nogil=True)
def ancestors(links: Links, wanted: NDArray[np.bool_]) -> Links:
    """Return the best links that lead to the wanted nodes, which become those before the links."""
    kept = np.empty(len(links), np.int32)
    winner = np.full(len(wanted), -1, np.int32)
    count, stop = 0, len(links)
    while stop:
        first, before = stop, count
        while first and links[first - 1]["frame"] == links[stop - 1]["frame"]:
            first -= 1
            node = np.uint32(links[first]["dst"])
            if wanted[node]:
                if winner[node] < 0:
                    winner[node], kept[count] = count, first
                    count += 1
                elif links[first]["score"] >= links[kept[winner[node]]]["score"]:
                    kept[winner[node]] = first
        for i in range(before, count):
            wanted[links[kept[i]]["dst"]], winner[links[kept[i]]["dst"]] = False, -1
        for i in range(before, count):
            wanted[links[kept[i]]["src"]] = True
        stop = first
    path = np.empty(count, LINK)
    for i in range(count):
        path[i] = links[kept[count - 1 - i]]
    return path


@numba.njit(cache=True, nogil=True)
def words_on(path: Links) -> Ints:
    """Return a row for each whole word: its label, first token, first frame and end frame."""
    words = np.empty((len(path), 4), np.int32)
    count, first, last_token = 0, -1, BLANK
    for i in range(len(path)):
        token = path[i]["token"]
        if token != BLANK and first < 0:
            if token == last_token:
                words[count - 1, 3] = path[i]["frame"] + 1
                continue
            first = i
        if path[i]["word"]:
            words[count, 0], words[count, 1] = path[i]["word"], path[first]["token"]
            words[count, 2], words[count, 3] = path[first]["frame"], path[i]["frame"] + 1
            count, first = count + 1, -1
        last_token = token
    return words[:count]


@numba.njit(cache=True, nogil=True)
def follow(
    tree: Links, links: Links, states: Records, active: Ints, scores: Floats, num_active: int
) -> tuple[Links, Ints, int, int, int, bool]:
    """Extend the tree of the live hypotheses' best paths by the links of one or more frames.

    Returns:
        The new tree; the leading path's `words_on`; how many of those words every path has; the
        frames after the first and after the last of that path's last token; and whether the very
        best hypothesis is between words.
    """
    wanted = np.zeros(len(active), np.bool_)
    for i in range(len(links) - 1, -1, -1):
        if links[i]["frame"] != links[-1]["frame"]:
            break
        wanted[links[i]["dst"]] = True
    recent = ancestors(links, wanted)
    tree = np.concatenate((ancestors(tree, wanted), recent))

    best, leader, leading = 0, 0, -np.inf
    for node in range(num_active):
        best = node if scores[node] > scores[best] else best
        if scores[node] + _WHOLE_WORD_BONUS > leading:
            score = scores[node] + _WHOLE_WORD_BONUS * (states[active[node]]["final"] < np.inf)
            leader, leading = (node, score) if score > leading else (leader, leading)
    wanted[:] = False
    wanted[leader] = True
    path = ancestors(tree, wanted)

    # The tree's trunk has one link for each frame.
    settled, new_until, heard_until = 0, 0, 0
    for i in range(len(path)):
        is_trunk = tree[i]["frame"] == path[i]["frame"] and (
            i + 1 == len(tree) or tree[i + 1]["frame"] > path[i]["frame"]
        )
        settled += is_trunk and path[i]["word"] != 0
        if path[i]["token"] != BLANK:
            heard_until = path[i]["frame"] + 1
            if not i or path[i]["token"] != path[i - 1]["token"]:
                new_until = heard_until
    between_words = states[active[best]]["final"] < np.inf
    return tree, words_on(path), settled, new_until, heard_until, between_words
