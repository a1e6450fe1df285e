"""The CTC topology, applied to LG.

Each node of LG becomes a state for "after a blank" and one for "inside token t" for each token
that leads to it. The latter loops on t and has no other arc for t, so a token that is said twice,
within a word or across two, needs a blank in between.
"""

import numba
import numpy as np

from csasr.graph.lg import Arcs, Lg, pair_keys
from csasr.graph.openfst import ARC, STATE, Fst, Records
from csasr.lm.tree import Ids
from csasr.text.tokens import BLANK


def apply_ctc_topology(lg: Lg) -> tuple[Fst, Ids]:
    """Return the HLG, and the node of LG that each of its states came from."""
    nodes = np.arange(lg.num_nodes, dtype=np.int32)
    keys = np.concatenate(
        [pair_keys(lg.arcs.dst, lg.arcs.token), pair_keys(nodes, np.full_like(nodes, BLANK))]
    )
    keys, state_of = np.unique(keys, return_inverse=True)
    arcs = lg.arcs._replace(dst=state_of[: len(lg.arcs.dst)].astype(np.int32))
    node, token = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    del keys, state_of

    order = np.lexsort((-arcs.score, arcs.src)).astype(np.int32)
    first = np.bincount(arcs.src + 1, minlength=lg.num_nodes + 1).cumsum(dtype=np.int32)
    most_arcs = int(np.diff(first)[node].sum()) + 2 * len(node) - lg.num_nodes
    fst = Fst(np.zeros(len(node), dtype=STATE), np.empty(most_arcs, dtype=ARC))
    num_arcs = _fill(fst.states, fst.arcs, node, token, arcs, order, first)

    fst.states["final"] = np.inf
    between_words = np.flatnonzero(node < len(lg.final))
    fst.states["final"][between_words] = -lg.final[node[between_words]]
    return Fst(fst.states, fst.arcs[:num_arcs]), node


@numba.njit(cache=True, nogil=True)
def _fill(
    states: Records,
    arcs: Records,
    node: Ids,
    token: Ids,
    lg: Arcs,
    order: Ids,
    first: Ids,
) -> int:
    """Write the states' arcs, and count them. Node n's are `order[first[n]:first[n + 1]]`."""
    count = after_blank = 0
    for state in range(len(states)):
        states[state]["first_arc"] = count
        if token[state] == BLANK:
            after_blank = state
        for nth in range(1 if token[state] == BLANK else 2):
            arc = arcs[count]
            arc["ilabel"] = 1 + (token[state] if nth else BLANK)
            arc["olabel"], arc["cost"], arc["dst"] = 0, 0.0, state if nth else after_blank
            count += 1
        num_words = 0
        for position in range(first[node[state]], first[node[state] + 1]):
            i = order[position]
            if lg.token[i] != token[state]:
                arc = arcs[count]
                arc["ilabel"], arc["olabel"] = 1 + lg.token[i], lg.word[i]
                arc["cost"], arc["dst"] = -lg.score[i], lg.dst[i]
                num_words += lg.word[i] != 0
                count += 1
        states[state]["num_arcs"] = count - states[state]["first_arc"]
        states[state]["num_output_epsilons"] = states[state]["num_arcs"] - num_words
    return count
