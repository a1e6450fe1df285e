"""A search that can say at any moment what it has heard so far."""

import numpy as np

from csasr.hotwords.bias import Bias
from csasr.results import Transcript
from csasr.runtime.windows import LogProbs
from csasr.search.decoder import Decoder, Search
from csasr.search.traceback import follow
from csasr.search.trellis import LINK, Links
from csasr.text.tokens import WORD_START


class LiveSearch(Search):
    """It keeps every frame of its best path, so an utterance should last minutes at most.

    Attributes:
        symbols: The leading path's labels, as rows of `traceback.words_on`.
        settled: How many of those no later frame can change.
        between_words: Whether the best hypothesis has no word in the making.
    """

    def __init__(self, decoder: Decoder, hotwords: Bias | None = None) -> None:
        super().__init__(decoder, decoder.graph.scales, hotwords)
        self.symbols: list[list[int]] = []
        self.settled, self.between_words = 0, True
        self._tree = np.empty(0, LINK)
        self._new_until, self._heard_until, self._has_rivals = 0, 0, False

    @property
    def seconds(self) -> float:
        return self._num_frames * self._decoder.frame_shift

    @property
    def quiet_seconds(self) -> float:
        """For how long the leading path has had only blanks."""
        return (self._num_frames - self._heard_until) * self._decoder.frame_shift

    @property
    def stalled_seconds(self) -> float:
        """For how long it has had no new token. A network may hold its last through a pause."""
        return (self._num_frames - self._new_until) * self._decoder.frame_shift

    def words(self, start: float = 0.0) -> tuple[Transcript, int]:
        """Return the leading words, without confidences, and how many of them are settled."""
        timed, spelled = self._decoder.timed, list(map(self._spell, self.symbols))
        transcript = timed((word for own in spelled for word in own), start)
        if not self._decoder.graph.of_pieces:
            return transcript, sum(map(len, spelled[: self.settled]))
        # Further pieces may lengthen the last word.
        settled = timed(piece for own in spelled[: self.settled] for piece in own)
        return transcript, max(0, len(settled.words) - 1)

    def _spell(self, symbol: list[int]) -> list[tuple[str, str, int, int]]:
        (label, token, start, end), decoder = symbol, self._decoder
        if label < len(decoder.graph.words):
            return [(decoder.graph.words[label], decoder.tokens.langs[token], start, end)]
        listener = next(one for one in self._listeners if label in one.labels)
        mark = WORD_START if decoder.graph.of_pieces else ""
        words = listener.spell_out(label, start, end, decoder.tokens)
        return [(mark + word, lang, first, stop) for word, lang, first, stop in words]

    def _search(self, log_probs: LogProbs) -> Links:
        links = super()._search(log_probs)
        if len(links):
            states, live = self._decoder.graph.fst.states, (self._active, self._scores)
            self._tree, symbols, settled, self._new_until, self._heard_until, self.between_words = (
                follow(self._tree, links, states, *live, self._num_active)
            )
            self.symbols = symbols.tolist()
            # A listed word of the graph gets its bonus only in the lattice, and may win there.
            if self._listener and not self._has_rivals:
                self._has_rivals = self._listener.has_rivals(links)
            if not self._has_rivals:
                self.settled = settled
        return links
