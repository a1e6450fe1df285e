"""Collapsing a trellis into arcs of whole words.

A node of the word lattice is a node of the trellis in which a word's last token ends. Each trellis
node carries spans: the best way to it from each such node, for each word and language.
"""

import numba
import numpy as np

from csasr.graph.openfst import Records
from csasr.lattice.lattice import NO_WORD
from csasr.search.trellis import END, Floats, Ints, Links
from csasr.text.tokens import BLANK

SPAN = np.dtype(
    [
        # A node of the word lattice.
        ("src", "i4"),
        # A node of the trellis while the span grows, and of the word lattice once it is an arc.
        ("dst", "i4"),
        ("word", "i4"),
        ("lang", "i4"),
        # Both are 0 until a token is met.
        ("start", "i4"),
        ("end", "i4"),
        ("token", "i4"),
        ("am", "f4"),
        ("lm", "f4"),
        # The sum of its links' slacks.
        ("slack", "f4"),
    ]
)
Spans = Records

FULL = -1
_NONE = -1


@numba.njit(cache=True, nogil=True)
def grow_spans(
    links: Links,
    slack: Floats,
    excess: Floats,
    beam: float,
    token_langs: Ints,
    width: int,
    spans: Spans,
    num_spans: int,
    arcs: Spans,
    num_nodes: int,
) -> tuple[int, int]:
    """Carry spans through some frames, and write those that become whole words to `arcs`.

    Args:
        links: Consecutive frames of the trellis.
        slack: From `link_costs`.
        excess: From `link_costs`.
        beam: Only what lies on a path less than this far behind the best is kept.
        token_langs: The language number of each token.
        width: The most trellis nodes in a frame.
        spans: Those before the first frame, to be overwritten with those after the last. A frame
            may fill half of it.
        num_spans: How many there are.
        arcs: Room for the word arcs, which come sorted by destination.
        num_nodes: How many nodes the word lattice has so far.

    Returns:
        The counts of spans and of arcs. Both are `FULL` if either ran out of room.
    """
    grown = np.empty(len(spans) // 2, dtype=SPAN)
    # For each trellis node: its first span, and the fresh one for the links that start a new word.
    head, fresh = np.empty(width, np.int32), np.empty(width, np.int32)
    sibling = np.empty(len(spans), np.int32)
    leaving = np.empty(width, np.float32)
    num_arcs = first = 0
    while first < len(links):
        stop = first
        while stop < len(links) and links[stop]["frame"] == links[first]["frame"]:
            head[links[stop]["src"]] = fresh[links[stop]["src"]] = _NONE
            leaving[links[stop]["src"]] = np.inf
            stop += 1
        for i in range(num_spans):
            sibling[i], head[spans[i]["dst"]] = head[spans[i]["dst"]], i

        for i in range(first, stop):
            node = links[i]["src"]
            if head[node] != _NONE and _ends_word(spans[head[node]], links[i]):
                leaving[node] = min(leaving[node], excess[i])
        for i in range(first, stop):
            node = links[i]["src"]
            if leaving[node] >= beam or fresh[node] != _NONE:
                continue
            arcs_before = num_arcs
            j = head[node]
            while j != _NONE:
                if spans[j]["slack"] + leaving[node] < beam:
                    if num_arcs == len(arcs):
                        return FULL, FULL
                    arcs[num_arcs] = spans[j]
                    arcs[num_arcs]["dst"] = num_nodes
                    num_arcs += 1
                j = sibling[j]
            if num_arcs > arcs_before:
                _start_span(spans[num_spans], num_nodes)
                fresh[node], sibling[num_spans] = num_spans, _NONE
                num_spans, num_nodes = num_spans + 1, num_nodes + 1

        num_spans = _cross_frame(
            *(links[first:stop], slack[first:stop], excess[first:stop], beam, token_langs),
            *(spans, head, fresh, sibling, grown),
        )
        if num_spans == FULL:
            return FULL, FULL
        for i in range(num_spans):
            spans[i] = grown[i]
        first = stop
    return num_spans, num_arcs


@numba.njit(cache=True, nogil=True)
def _cross_frame(
    links: Links,
    slack: Floats,
    excess: Floats,
    beam: float,
    token_langs: Ints,
    spans: Spans,
    head: Ints,
    fresh: Ints,
    sibling: Ints,
    grown: Spans,
) -> int:
    """Extend spans along one frame's links into `grown`, keeping the best of each kind."""
    slots = np.empty(8 * len(links) + 1, np.int32)
    slots[:] = _NONE
    same_slot = np.empty(len(grown), np.int32)
    count = 0
    for i in range(len(links)):
        link = links[i]
        j = head[link["src"]]
        if j != _NONE and _ends_word(spans[j], link):
            j = fresh[link["src"]]
        while j != _NONE:
            span, j = spans[j], sibling[j]
            if span["slack"] + excess[i] >= beam:
                continue
            word, lang, start, end = span["word"], span["lang"], span["start"], span["end"]
            if link["token"] == END:
                lang, start, end = 0, link["frame"], link["frame"]
            elif link["token"] != BLANK:
                if end == 0:
                    lang, start = token_langs[max(link["token"], BLANK)], link["frame"]
                word, end = max(word, link["word"]), link["frame"] + 1

            slot = (span["src"] * 31 + link["dst"] * 8191 + word) % len(slots)
            k = slots[slot]
            while k != _NONE and not (
                grown[k]["src"] == span["src"]
                and grown[k]["dst"] == link["dst"]
                and grown[k]["word"] == word
                and grown[k]["lang"] == lang
            ):
                k = same_slot[k]
            if k == _NONE:
                if count == len(grown):
                    return FULL
                k, count = count, count + 1
                same_slot[k], slots[slot] = slots[slot], k
            elif grown[k]["slack"] <= span["slack"] + slack[i]:
                continue
            new = grown[k]
            new["src"], new["dst"], new["token"] = span["src"], link["dst"], link["token"]
            new["word"], new["lang"], new["start"], new["end"] = word, lang, start, end
            new["am"], new["lm"] = span["am"] + link["am"], span["lm"] + link["lm"]
            new["slack"] = span["slack"] + slack[i]
    return count


@numba.njit(cache=True, nogil=True)
def _ends_word(span: np.void, link: np.void) -> bool:
    """Whether the span is in a word's last token, and the link leaves that token."""
    return span["word"] != NO_WORD and link["token"] != span["token"]


@numba.njit(cache=True, nogil=True)
def _start_span(span: np.void, node: int) -> None:
    span["src"] = node
    span["word"] = span["lang"] = span["start"] = span["end"] = span["token"] = 0
    span["am"] = span["lm"] = span["slack"] = 0.0
