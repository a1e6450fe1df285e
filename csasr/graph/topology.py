"""The CTC topology, applied to LG.

Each node of LG becomes a state for "after a blank" and one for "inside token t" for each token
that leads to it. The latter loops on t and has no other arc for t, so a token that is said twice,
within a word or across two, needs a blank in between.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from csasr.graph.lg import Arcs, Lg, Scores, pair_keys
from csasr.graph.openfst import ARC, STATE, Fst, Records
from csasr.lm.tree import Ids
from csasr.text.tokens import BLANK

_BLOCK_ARCS = 1 << 16
"""Arcs are written about this many at a time, so that the work stays in the processor's cache."""


class SplitLg(NamedTuple):
    """All that HLG needs of LG, which can then be freed."""

    node: Ids  # Of each state, as is `token`.
    token: Ids
    arcs: Records  # From nodes to states, by source and then by rising cost.
    degree: Ids  # How many arcs each node has.
    final: Scores


def split_lg(lg: Lg) -> SplitLg:
    degree = np.bincount(lg.arcs.src, minlength=lg.num_nodes).astype(np.int32)
    node, token, dst = _split_nodes(lg)
    return SplitLg(node, token, _sorted_arcs(lg.arcs._replace(dst=dst)), degree, lg.final)


def apply_ctc_topology(lg: SplitLg) -> Fst:
    node, token, table, degree, final = lg
    # A state takes its node's arcs, and the one or two before them as room for its own.
    stops, sizes = degree.cumsum(dtype=np.int32)[node], degree[node] + 1 + (token != BLANK)
    after_blank = np.flatnonzero(token == BLANK).astype(np.int32)[node]

    totals = sizes.cumsum()
    states, arcs = np.zeros(len(node), dtype=STATE), np.empty(totals[-1], dtype=ARC)
    edges = np.unique(totals.searchsorted(np.arange(0, totals[-1], _BLOCK_ARCS)))
    num_arcs = 0
    for first, stop in pairwise([*edges.tolist(), len(node)]):
        own = slice(first, stop)
        ends = sizes[own].cumsum()
        starts = ends - sizes[own]
        block = table.take(
            np.repeat(stops[own] - ends, sizes[own]) + np.arange(ends[-1]), mode="clip"
        )
        kept = block["ilabel"] != np.repeat(1 + token[own], sizes[own])
        inside = np.flatnonzero(token[own] != BLANK)
        for places, label, target in [
            (starts, np.full_like(token[own], BLANK), after_blank[own]),
            (starts[inside] + 1, token[own][inside], first + inside),
        ]:
            block.put(places, _free_arcs(label, target))
            kept[places] = True
        counts = np.add.reduceat(kept, starts, dtype=np.int32)
        words = np.add.reduceat(kept & (block["olabel"] != 0), starts, dtype=np.int32)
        states["num_arcs"][own], states["num_output_epsilons"][own] = counts, counts - words
        block = block.compress(kept)
        arcs.view("V16")[num_arcs : num_arcs + len(block)] = block.view("V16")
        num_arcs += len(block)

    states["first_arc"] = states["num_arcs"].cumsum(dtype=np.int32) - states["num_arcs"]
    states["final"] = np.inf
    between_words = np.flatnonzero(node < len(final))
    states["final"][between_words] = -final[node[between_words]]
    return Fst(states, arcs[:num_arcs])


def _split_nodes(lg: Lg) -> tuple[Ids, Ids, Ids]:
    """Return each state's node and token, sorted so, and the state that each arc leads to."""
    # Only a node between words can be reached by more than one token.
    ending, first_inner = lg.arcs.word != 0, lg.first_inner
    nodes = np.arange(first_inner, dtype=np.int32)
    keys = pair_keys(lg.arcs.dst[ending], lg.arcs.token[ending])
    distinct = np.union1d(np.unique(keys), pair_keys(nodes, np.full_like(nodes, BLANK)))
    entered_by = np.full((lg.num_nodes, 2), BLANK, dtype=np.int32)
    entered_by[lg.arcs.dst, 1] = lg.arcs.token
    inner = np.arange(first_inner, lg.num_nodes, dtype=np.int32)
    node = np.concatenate([(distinct >> 32).astype(np.int32), inner.repeat(2)])
    token = np.concatenate([distinct.astype(np.int32), entered_by[first_inner:].ravel()])
    dst = len(distinct) + 2 * (lg.arcs.dst - first_inner) + 1
    dst[ending] = distinct.searchsorted(keys)
    return node, token, dst


def _sorted_arcs(arcs: Arcs) -> Records:
    """Return the arcs as records, by source and then by rising cost."""
    costs = -arcs.score
    # With those of negative numbers flipped, the bits of floats sort as the floats do.
    bits = costs.view(np.int32)
    order = np.argsort(pair_keys(arcs.src, bits ^ (bits >> 31 & 0x7FFFFFFF)))
    table = np.empty(len(order), dtype=ARC)
    columns = {"ilabel": arcs.token, "olabel": arcs.word, "cost": costs, "dst": arcs.dst}
    for name, column in columns.items():
        table[name] = column.take(order)
    table["ilabel"] = np.add(table["ilabel"], 1)
    return table


def _free_arcs(token: Ids, dst: Ids) -> Records:
    arcs = np.zeros(len(dst), dtype=ARC)
    arcs["ilabel"], arcs["dst"] = 1 + token, dst
    return arcs
