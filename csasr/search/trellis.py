"""The trellis: what either search leaves behind, one link for each arc that it took in a frame.

Nodes are numbered from 0 within each frame. A link leaves a node of the frame before and enters one
of its own frame. Links are sorted by frame, and the utterance starts in node 0.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.graph.graph import Graph
from csasr.graph.openfst import Records
from csasr.graph.scales import Scales

LINK = np.dtype(
    [
        ("frame", "i4"),
        ("src", "i4"),
        ("dst", "i4"),
        ("token", "i4"),
        ("word", "i4"),
        ("am", "f4"),
        ("lm", "f4"),
        # The scaled score of the best path that ends with this link. It is only ever compared
        # with those of other links into the same node, so a search may shift them together.
        ("score", "f4"),
    ]
)
Links = Records
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]

END = -1
"""The token of the links that end the utterance, in one frame after the last."""

IN_HOTWORD, HOTWORD_END = -2, -3
"""The tokens of the links that pass over a hotword, which is matched by sound and not by token."""

TIE = 1e-3
"""A link that ties with the best one into its node counts as this much worse, so that narrowing a
beam always leaves a single path in the end."""


def end_links(
    graph: Graph,
    states: Ints,
    scores: Floats | NDArray[np.float64],
    scales: Scales,
    num_frames: int,
) -> Links:
    """Return the links that end the paths whose last nodes have these states and scores.

    If none is between words, as when audio is cut short, all may end, without their last word.
    """
    lm = -graph.fst.states["final"][states]
    if np.isinf(lm).all():
        lm[:] = 0
    nodes = np.flatnonzero(np.isfinite(lm))
    links = np.zeros(len(nodes), dtype=LINK)
    links["frame"], links["src"], links["token"], links["lm"] = num_frames, nodes, END, lm[nodes]
    links["score"] = scores[nodes] - scores[nodes].max() + scales.lm_scale * lm[nodes]
    return links


@numba.njit(cache=True, nogil=True)
def link_costs(links: Links, ahead: Floats, beam: float) -> tuple[Floats, Floats]:
    """Return each link's slack and excess. Both are `inf` where the excess must pass the beam.

    Slack is how far a link is behind the best one into its node. Excess is how far the best whole
    path through it is behind the best of all.

    Args:
        links: Some consecutive frames.
        ahead: The excess of each node of the last frame. It is overwritten with that of the nodes
            before the first frame.
        beam: The excess at which a link is of no interest.
    """
    slack, excess = np.empty(len(links), np.float32), np.empty(len(links), np.float32)
    best, winner = np.empty(len(ahead), np.float32), np.empty(len(ahead), np.int32)
    stop = len(links)
    while stop:
        best[:] = -np.inf
        first = stop
        while first and links[first - 1]["frame"] == links[stop - 1]["frame"]:
            first -= 1
            node = links[first]["dst"]
            if ahead[node] < beam and links[first]["score"] >= best[node]:
                best[node], winner[node] = links[first]["score"], first
        for i in range(first, stop):
            node = links[i]["dst"]
            slack[i] = excess[i] = np.inf
            if ahead[node] < beam:
                slack[i] = 0 if i == winner[node] else max(best[node] - links[i]["score"], TIE)
                excess[i] = slack[i] + ahead[node]
        ahead[:] = np.inf
        for i in range(first, stop):
            if excess[i] < beam:
                ahead[links[i]["src"]] = min(ahead[links[i]["src"]], excess[i])
        stop = first
    return slack, excess
