"""The word lattice that both searches make."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from csasr.graph.openfst import Records
from csasr.graph.scales import Scales
from csasr.lattice.paths import arc_excess, arc_posteriors, best_arcs, word_confidences
from csasr.lattice.pieces import join_pieces
from csasr.results import Transcript, Word

WORD_ARC = np.dtype([(name, "<i4") for name in ("src", "dst", "word", "lang", "start", "end")])
NO_WORD = 0


@dataclass(frozen=True, eq=False)
class Lattice:
    """The likely word sequences of one utterance.

    Paths run from node 0 to the last node. Arcs are sorted by `dst`, and `src < dst`. The arcs
    into the last node have `NO_WORD`, and the scores of closing silence and the sentence's end.

    Attributes:
        arcs: `WORD_ARC` records. `word` and `lang` index the tables below. `start` is the first
            frame of the word's first token, and `end` is one past the last frame of its last.
        scores: Unscaled natural logs for each arc, by name: `am` and `lm`. The acoustic score
            covers the word and the blanks before it.
        words: The lattice's own word table. Entry 0 stands for `NO_WORD`.
        langs: ISO 639 codes.
        num_frames: The length of the utterance, skipped frames included.
        frame_shift: Seconds per frame.
        token_digest: The `TokenTable.digest` of the model that heard it.
        of_pieces: Whether the "words" are tokens, which `best_path` joins.
    """

    arcs: Records = field(repr=False)
    scores: Mapping[str, NDArray[np.float32]] = field(repr=False)
    words: tuple[str, ...] = field(repr=False)
    langs: tuple[str, ...]
    num_frames: int
    frame_shift: float
    token_digest: str
    of_pieces: bool = False

    @property
    def num_arcs(self) -> int:
        return len(self.arcs)

    @property
    def num_nodes(self) -> int:
        return int(self.arcs["dst"][-1]) + 1

    def weights(self, scales: Scales) -> NDArray[np.float64]:
        """Return each arc's scores as one."""
        weights = np.multiply(self.arcs["word"] != NO_WORD, scales.word_bonus, dtype=np.float64)
        for name, values in self.scores.items():
            weights += np.multiply(values, scales.weight(name), dtype=np.float64)
        return weights

    def best_scores(self, scales: Scales) -> dict[str, float]:
        """Return the best path's unscaled scores, by name."""
        path = best_arcs(self.arcs, self.weights(scales))
        return {name: float(arcs[path].sum(dtype=np.float64)) for name, arcs in self.scores.items()}

    def best_path(self, scales: Scales) -> Transcript:
        """Return the best words, with their languages, times and posteriors."""
        weights = self.weights(scales)
        path = best_arcs(self.arcs, weights)
        posteriors = arc_posteriors(self.arcs, weights)
        confidences = word_confidences(self.arcs, posteriors, path, self.num_frames)
        shift = self.frame_shift
        words = tuple(
            Word(self.words[word], self.langs[lang], start * shift, end * shift, conf)
            for (_, _, word, lang, start, end), conf in zip(
                self.arcs[path].tolist(), confidences.tolist(), strict=True
            )
            if word != NO_WORD
        )
        return join_pieces(words) if self.of_pieces else Transcript(words)

    def pruned(self, scales: Scales, beam: float) -> "Lattice":
        """Return only the arcs, nodes and words on paths less than `beam` behind the best."""
        excess = arc_excess(self.arcs, self.weights(scales))
        lattice = self.take(np.flatnonzero((excess < beam) | (excess == 0)))
        arcs = lattice.arcs
        nodes = np.union1d([0], arcs["dst"])
        arcs["src"], arcs["dst"] = nodes.searchsorted(arcs["src"]), nodes.searchsorted(arcs["dst"])
        used, arcs["word"] = np.unique(arcs["word"], return_inverse=True)
        return replace(lattice, words=tuple(self.words[word] for word in used.tolist()))

    def take(self, index: NDArray[np.intp] | NDArray[np.int32]) -> "Lattice":
        """Return copies of these arcs and their scores. The caller then renumbers the nodes."""
        scores = {name: values[index] for name, values in self.scores.items()}
        return replace(self, arcs=self.arcs.take(index), scores=scores)
