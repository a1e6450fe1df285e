"""Lattice decoding without torch or k2."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.scales import Scales
from csasr.lattice.lattice import Lattice
from csasr.search.frames import LogProbs, checked, frames_to_search
from csasr.search.lattice_builder import BLOCK_FRAMES, LatticeBuilder
from csasr.search.token_passing import pass_tokens
from csasr.search.trellis import LINK, end_links
from csasr.text.tokens import TokenTable


@dataclass(frozen=True)
class Decoder:
    """Searches a graph. Threads can share one: its inner loops release the GIL.

    Attributes:
        graph: Words or, for shallow fusion, pieces.
        tokens: The model's tokens, for which the graph must have been built.
        config: Beams and limits.
        frame_shift: Seconds per row of log-probabilities.
    """

    graph: Graph
    tokens: TokenTable
    config: SearchConfig
    frame_shift: float

    def __post_init__(self) -> None:
        self.graph.check_tokens(self.tokens)

    def decode(self, log_probs: Sequence[LogProbs], scales: Scales | None = None) -> list[Lattice]:
        """Return a lattice for each utterance. Without scales, the graph's own are used."""
        lattices = []
        for utterance in log_probs:
            search = Search(self, scales or self.graph.scales)
            search.advance(utterance)
            lattices.append(search.finish())
        return lattices


class Search:
    """The search of one utterance, which takes its frames in pieces of any size."""

    def __init__(self, decoder: Decoder, scales: Scales) -> None:
        self._decoder = decoder
        self._scales = scales
        width = decoder.config.max_active
        self._builder = LatticeBuilder(
            decoder.graph, decoder.tokens, decoder.config, decoder.frame_shift, scales, width
        )
        self._active = np.zeros(width, dtype=np.int32)
        self._scores = np.zeros(width, dtype=np.float32)
        self._num_active = 1
        self._block = np.empty(BLOCK_FRAMES * width, dtype=LINK)
        self._num_links = 0
        self._num_frames = 0
        self._after_blank = False

    def advance(self, log_probs: LogProbs) -> None:
        """Search the next frames."""
        while len(log_probs):
            size = BLOCK_FRAMES - self._num_frames % BLOCK_FRAMES
            self._search(checked(log_probs[:size], self._decoder.tokens))
            log_probs = log_probs[size:]
            if self._num_frames % BLOCK_FRAMES == 0:
                self._builder.add(self._block[: self._num_links])
                self._block, self._num_links = np.empty_like(self._block), 0

    def finish(self) -> Lattice:
        """End the utterance and return its lattice."""
        self._builder.add(self._block[: self._num_links])
        states, scores = self._active[: self._num_active], self._scores[: self._num_active]
        ends = end_links(self._decoder.graph, states, scores, self._scales, self._num_frames)
        return self._builder.finish(ends)

    def _search(self, log_probs: LogProbs) -> None:
        config = self._decoder.config
        frames, self._after_blank = frames_to_search(
            log_probs, config.blank_threshold, self._after_blank
        )
        self._num_active, num_links = pass_tokens(
            *self._decoder.graph.fst,
            log_probs[frames],
            self._num_frames + frames,
            float(self._scales.lm_scale),
            float(self._scales.word_bonus),
            config.search_beam,
            self._active,
            self._scores,
            self._num_active,
            self._block[self._num_links :],
        )
        self._num_links += num_links
        self._num_frames += len(log_probs)
