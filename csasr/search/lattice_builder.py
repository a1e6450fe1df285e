"""Turning a trellis into a word lattice as it arrives, in bounded memory."""

from collections.abc import Callable

import numpy as np

from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.scales import Scales
from csasr.lattice.lattice import WORD_ARC, Lattice
from csasr.search.trellis import Floats, Links, link_costs
from csasr.search.word_arcs import FULL, SPAN, Spans, grow_spans
from csasr.text.tokens import TokenTable

BLOCK_FRAMES = 128
"""How many frames a search hands over at a time."""

_BLOCKS_AHEAD = 2
_NARROWING = 0.8


class LatticeBuilder:
    """Takes one utterance's trellis a block at a time, and keeps only its last few blocks.

    Older ones are collapsed into words. Which links matter there is judged as if any hypothesis
    still alive might win, so nothing within the lattice beam is lost by deciding early.
    """

    def __init__(
        self,
        graph: Graph,
        tokens: TokenTable,
        config: SearchConfig,
        frame_shift: float,
        scales: Scales,
        width: int,
    ) -> None:
        """`width` is the most nodes in any frame of the trellis."""
        self._graph = graph
        self._config = config
        self._frame_shift = frame_shift
        self._scales = scales
        self._width = width
        self._langs = tuple(dict.fromkeys(tokens.langs))
        self._token_langs = np.array(list(map(self._langs.index, tokens.langs)), dtype=np.int32)
        self._blocks: list[Links] = []
        self._spans = np.zeros(1, dtype=SPAN)
        self._arcs: list[Spans] = []
        self._num_nodes = 1
        self._narrowed = False

    def add(self, links: Links) -> None:
        """Take the links of the next frames."""
        if len(links):
            self._blocks.append(links)
        if len(self._blocks) > _BLOCKS_AHEAD:
            self._collapse(*self._prune()[0])

    def finish(self, end_links: Links, edit: Callable[[Lattice], Lattice] | None = None) -> Lattice:
        """Return the lattice, which goes through `edit` before it is pruned."""
        self._blocks.append(end_links)
        for slack, excess in self._prune():
            self._collapse(slack, excess)
        self._spans["dst"] = self._num_nodes
        spans = np.concatenate([*self._arcs, self._spans])
        self._arcs.clear()
        lattice = Lattice(
            arcs=spans[list(WORD_ARC.names or ())].astype(WORD_ARC),
            scores={"am": spans["am"].copy(), "lm": spans["lm"].copy()},
            words=self._graph.words,
            langs=self._langs,
            num_frames=int(end_links["frame"][0]),
            frame_shift=self._frame_shift,
            token_digest=self._graph.token_digest,
            of_pieces=self._graph.of_pieces,
            oversized=self._narrowed,
        )
        del spans
        lattice = edit(lattice) if edit else lattice
        return lattice.pruned(self._scales, self._config.lattice_beam)

    def _prune(self) -> list[tuple[Floats, Floats]]:
        """Drop the links outside the beam, and return the slack and excess of the others."""
        ahead = np.zeros(self._width, dtype=np.float32)
        costs = []
        for number, links in reversed(list(enumerate(self._blocks))):
            slack, excess = link_costs(links, ahead, self._config.lattice_beam)
            kept = np.flatnonzero(excess < self._config.lattice_beam)
            self._blocks[number] = links.take(kept)
            costs.append((slack[kept], excess[kept]))
        return costs[::-1]

    def _collapse(self, slack: Floats, excess: Floats) -> None:
        """Turn the oldest block into words, narrowing the beam until they are few enough."""
        links = self._blocks.pop(0)
        seconds = max(1.0, (links["frame"][-1] - links["frame"][0] + 1) * self._frame_shift)
        allowance = self._config.max_arcs_per_second
        # However narrow the beam, each link without excess may hold a span and end a word.
        floor = int(np.count_nonzero(excess == 0))
        arcs = np.empty(int(allowance * seconds) + floor, dtype=SPAN)
        spans = np.empty(2 * max(allowance + floor, len(self._spans)), dtype=SPAN)
        beam, num_arcs = self._config.lattice_beam, FULL
        while num_arcs == FULL:
            spans[: len(self._spans)] = self._spans
            num_spans, num_arcs = grow_spans(
                *(links, slack, excess, beam, self._token_langs, self._width),
                *(spans, len(self._spans), arcs, self._num_nodes),
            )
            beam *= _NARROWING
            self._narrowed |= num_arcs == FULL
        self._spans = spans[:num_spans].copy()
        if num_arcs:
            self._arcs.append(arcs[:num_arcs].copy())
            self._num_nodes = int(arcs["dst"][num_arcs - 1]) + 1
