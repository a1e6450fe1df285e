"""Lattice decoding without torch or k2."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.scales import Scales
from csasr.hotwords.bias import Bias
from csasr.hotwords.vocabulary import Vocabulary
from csasr.lattice.lattice import Lattice
from csasr.lattice.pieces import join_pieces
from csasr.results import Transcript, Word
from csasr.runtime.windows import LogProbs
from csasr.search.best_path import best_words
from csasr.search.frames import checked, frames_to_search
from csasr.search.jumps import MORE_LINKS, MORE_NODES
from csasr.search.lattice_builder import BLOCK_FRAMES, LatticeBuilder
from csasr.search.listener import Listener, with_hotwords
from csasr.search.token_passing import pass_tokens
from csasr.search.trellis import LINK, Links, end_links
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

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """What hotwords need to know of the graph."""
        return Vocabulary(self.graph)

    def decode(
        self,
        log_probs: Sequence[LogProbs],
        scales: Scales | None = None,
        hotwords: Bias | None = None,
    ) -> list[Lattice]:
        """Return a lattice for each utterance. Without scales, the graph's own are used."""
        lattices = []
        for utterance in log_probs:
            search = Search(self, scales or self.graph.scales, hotwords)
            search.advance(utterance)
            lattices.append(search.finish())
        return lattices

    def best_path(self, log_probs: LogProbs, scales: Scales | None = None) -> Transcript:
        """Return one utterance's best words, sooner than by a lattice but without confidences."""
        scales = scales or self.graph.scales
        return self.timed(best_words(self.graph, self.tokens, self.config, scales, log_probs))

    def timed(self, words: Iterable[tuple[str, str, int, int]], start: float = 0.0) -> Transcript:
        """Turn symbols with their language and frames into words. Frame 0 is at `start`."""
        shift = self.frame_shift
        timed = tuple(
            Word(word, lang, start + first * shift, start + end * shift)
            for word, lang, first, end in words
        )
        return join_pieces(timed) if self.graph.of_pieces else Transcript(timed)


class Search:
    """The search of one utterance, which takes its frames in pieces of any size."""

    def __init__(self, decoder: Decoder, scales: Scales, hotwords: Bias | None = None) -> None:
        self._decoder = decoder
        self._scales = scales
        width = decoder.config.max_active + MORE_NODES
        self._builder = LatticeBuilder(
            decoder.graph, decoder.tokens, decoder.config, decoder.frame_shift, scales, width
        )
        self._active = np.zeros(width, dtype=np.int32)
        self._scores = np.zeros(width, dtype=np.float32)
        self._num_active = 1
        self._block = np.empty(BLOCK_FRAMES * (decoder.config.max_active + MORE_LINKS), dtype=LINK)
        self._num_links = 0
        self._num_frames = 0
        self._after_blank = False
        self._listeners: list[Listener] = []
        self._listener: Listener | None = None
        self.set_hotwords(hotwords)

    def set_hotwords(self, hotwords: Bias | None) -> None:
        """Listen for this list from the next frame on. What has been heard of others stays."""
        if self._listener and self._listener.bias is hotwords:
            return
        if self._listener:
            self._listener.stop(self._num_frames)
        self._listener = None
        if hotwords:
            decoder = self._decoder
            hotwords.check_tokens(decoder.tokens)
            label = self._listeners[-1].labels.stop if self._listeners else len(decoder.graph.words)
            self._listener = Listener(
                *(hotwords, decoder.vocabulary, decoder.config, self._scales, decoder.frame_shift),
                *(label, self._num_frames),
            )
            self._listeners.append(self._listener)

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
        edit = partial(with_hotwords, listeners=self._listeners, tokens=self._decoder.tokens)
        return self._builder.finish(ends, edit if self._listeners else None)

    def _search(self, log_probs: LogProbs) -> Links:
        """Search frames of one block, and return their links."""
        config = self._decoder.config
        frames, self._after_blank = frames_to_search(
            log_probs, config.blank_threshold, self._after_blank
        )
        states, arcs = self._decoder.graph.fst
        rows, frames = log_probs[frames], self._num_frames + frames
        active, scores, links = self._active, self._scores, self._block[self._num_links :]
        if self._listener and len(self._listener.labels):
            self._num_active, num_links = self._listener.pass_tokens(
                states, arcs, rows, frames, active, scores, self._num_active, links
            )
        else:
            lm_scale, word_bonus = float(self._scales.lm_scale), float(self._scales.word_bonus)
            self._num_active, num_links, _ = pass_tokens(
                states, arcs, rows, frames, lm_scale, word_bonus, config.search_beam,
                config.max_active, active, scores, self._num_active, links,
            )  # fmt: skip
        self._num_links += num_links
        self._num_frames += len(log_probs)
        return links[:num_links]
