"""The word lattice that both searches make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csasr.errors import CsasrError
from csasr.graph.openfst import Records
from csasr.graph.scales import Scales
from csasr.lattice.evidence import coefficients, sigmoid, word_evidence
from csasr.lattice.paths import Floats, Indices, arc_excess, arc_posteriors, best_arcs
from csasr.lattice.pieces import join_pieces
from csasr.results import Transcript, Word

WORD_ARC = np.dtype([(name, "<i4") for name in ("src", "dst", "word", "lang", "start", "end")])
NO_WORD = 0
HOTWORD = "hotword"
"""The name of the score that holds the bonuses of hotwords."""


@dataclass(frozen=True, eq=False)
class Lattice:
    """The likely word sequences of one utterance.

    Paths run from node 0 to the last node. Arcs are sorted by `dst`, and `src < dst`. The arcs
    into the last node have `NO_WORD`, and the scores of closing silence and the sentence's end.

    Attributes:
        arcs: `WORD_ARC` records. `word` and `lang` index the tables below. `start` is the first
            frame of the word's first token, and `end` is one past the last frame of its last.
        scores: Unscaled natural logs for each arc, by name: `am`, `lm`, and any that were added.
            The acoustic score covers the word and the blanks before it.
        words: The lattice's own word table. Entry 0 stands for `NO_WORD`.
        langs: ISO 639 codes.
        num_frames: The length of the utterance, skipped frames included.
        frame_shift: Seconds per frame.
        token_digest: The `TokenTable.digest` of the model that heard it.
        of_pieces: Whether the "words" are tokens, which `best_path` joins.
        scales: What a call uses if it is given none. At first they are those of the search.
        oversized: Whether a limit of size has cost it paths.
    """

    arcs: Records = field(repr=False)
    scores: Mapping[str, NDArray[np.float32]] = field(repr=False)
    words: tuple[str, ...] = field(repr=False)
    langs: tuple[str, ...]
    num_frames: int
    frame_shift: float
    token_digest: str
    of_pieces: bool = False
    scales: Scales = field(default_factory=Scales)
    oversized: bool = False

    @property
    def num_arcs(self) -> int:
        return len(self.arcs)

    @property
    def num_nodes(self) -> int:
        return int(self.arcs["dst"][-1]) + 1

    @property
    def num_words(self) -> int:
        """How many the best path has."""
        return len(self._spoken(self.best_arcs()))

    @property
    def density(self) -> float:
        """Arcs for each word of the best path."""
        return self.num_arcs / max(1, self.num_words)

    def weights(self, scales: Scales | None = None) -> Floats:
        """Return each arc's scores as one."""
        scales = scales or self.scales
        weights = np.multiply(self.arcs["word"] != NO_WORD, scales.word_bonus, dtype=np.float64)
        for name, values in self.scores.items():
            weights += np.multiply(values, scales.weight(name), dtype=np.float64)
        return weights

    def posteriors(self, scales: Scales | None = None) -> Floats:
        """Return the share of the lattice's probability that passes through each arc."""
        sharpness = (scales or self.scales).calibration.posterior_scale
        return arc_posteriors(self.arcs, sharpness * self.weights(scales))

    def best_arcs(self, scales: Scales | None = None) -> Indices:
        """Return the indices of the best path's arcs, in order."""
        return best_arcs(self.arcs, self.weights(scales))

    def best_path(self, scales: Scales | None = None) -> Transcript:
        """Return the best words, with their languages, times and confidences."""
        return self.transcript(self.best_arcs(scales), scales)

    def best_scores(self, scales: Scales | None = None) -> dict[str, float]:
        """Return the best path's unscaled scores, by name."""
        return self.path_scores(self.best_arcs(scales))

    def path_scores(self, path: Indices) -> dict[str, float]:
        return {name: float(arcs[path].sum(dtype=np.float64)) for name, arcs in self.scores.items()}

    def path_text(self, path: Indices) -> str:
        if self.of_pieces:
            return self.words_of(path, np.ones(len(path))).text
        return " ".join([self.words[word] for word in self.arcs["word"][path].tolist() if word])

    def transcript(self, path: Indices, scales: Scales | None = None) -> Transcript:
        """Return the words on these arcs, with calibrated confidences."""
        scales = scales or self.scales
        conf = sigmoid(self.evidence(path, scales) @ coefficients(scales.calibration))
        return self.words_of(self._spoken(path), conf)

    def evidence(self, path: Indices, scales: Scales | None = None) -> Floats:
        """Return a row for each word on these arcs, from which its confidence is made."""
        return word_evidence(self.arcs, self.scores, self.posteriors(scales), self._spoken(path))

    def words_of(self, path: Indices, confidences: Floats) -> Transcript:
        """Return the words on these arcs, given a confidence for each arc."""
        shift = self.frame_shift
        words = tuple(
            Word(self.words[word], self.langs[lang], start * shift, end * shift, conf)
            for (_, _, word, lang, start, end), conf in zip(
                self.arcs[path].tolist(), confidences.tolist(), strict=True
            )
            if word != NO_WORD
        )
        return join_pieces(words) if self.of_pieces else Transcript(words)

    def with_score(self, name: str, values: ArrayLike) -> "Lattice":
        """Return the lattice with a new or replaced score, given for each arc."""
        column = np.asarray(values, dtype=np.float32)
        if column.shape != (self.num_arcs,) or not np.isfinite(column).all():
            raise CsasrError(f"'{name}' needs a finite number for each of {self.num_arcs} arcs.")
        return replace(self, scores={**self.scores, name: column})

    def pruned(self, scales: Scales | None, beam: float) -> "Lattice":
        """Return only the paths less than `beam` behind the best. The scales become its own."""
        excess = arc_excess(self.arcs, self.weights(scales))
        lattice = self.keep((excess < beam) | (excess == 0))
        return replace(lattice, scales=scales or self.scales)

    def keep(self, chosen: NDArray[np.bool_]) -> "Lattice":
        """Return only the chosen arcs, which must make up whole paths, and their words."""
        lattice = self.take(np.flatnonzero(chosen))
        arcs = lattice.arcs
        nodes = np.union1d([0], arcs["dst"])
        arcs["src"], arcs["dst"] = nodes.searchsorted(arcs["src"]), nodes.searchsorted(arcs["dst"])
        used = np.union1d([NO_WORD], arcs["word"])
        arcs["word"] = used.searchsorted(arcs["word"])
        return replace(lattice, words=tuple(self.words[word] for word in used.tolist()))

    def take(self, index: Sequence[int] | NDArray[np.intp] | NDArray[np.int32]) -> "Lattice":
        """Return copies of these arcs and their scores. The caller then renumbers the nodes."""
        scores = {name: values.take(index) for name, values in self.scores.items()}
        return replace(self, arcs=self.arcs.take(index), scores=scores)

    def _spoken(self, path: Indices) -> Indices:
        return path[self.arcs["word"][path] != NO_WORD]
