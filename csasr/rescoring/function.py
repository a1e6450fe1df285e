"""Rescoring n-best lists with any function of a batch of hypotheses."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

import numpy as np

from csasr.errors import CsasrError
from csasr.lattice.lattice import HOTWORD, Lattice
from csasr.lattice.nbest import Hypothesis, nbest, nbest_lattice
from csasr.lattice.rescorer import Turn
from csasr.lattice.tuning import WORDS
from csasr.rescoring.score_cache import ScoreCache, digest
from csasr.results import Word

_LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class Candidate:
    """One hypothesis of the utterance `id`, after the utterances `context` of its call."""

    id: str
    context: tuple[str, ...]
    text: str
    _hypothesis: Hypothesis = field(repr=False)

    @property
    def scores(self) -> Mapping[str, float]:
        """The unscaled scores so far, by name."""
        return self._hypothesis.scores

    @property
    def words(self) -> tuple[Word, ...]:
        """The words with their languages and times. Their confidence is not known yet."""
        path = self._hypothesis.path
        return self._hypothesis.lattice.words_of(path, np.ones(len(path))).words


ScoreFunction = Callable[[list[Candidate]], Iterable[float]]
"""It returns a number for each candidate, and higher is better. An utterance's come together."""


@dataclass
class FunctionRescorer:
    """Cuts each lattice down to its `n` best hypotheses, and adds a function's score to them.

    Attributes:
        name: The new score's. By default it is the function's.
        version: With one, scores are cached on disk under it. It must change with the function.
    """

    function: ScoreFunction
    name: str = ""
    n: int = 100
    version: str | None = None

    def __post_init__(self) -> None:
        self.name = self.name or getattr(self.function, "__name__", "function")
        if self.name in ("am", "lm", HOTWORD, WORDS):
            raise CsasrError(f"A new score cannot be named '{self.name}'. Rename the function.")
        self._cache = ScoreCache(self.version)

    def __call__(self, turns: Sequence[Turn]) -> list[Lattice]:
        lists = [nbest(turn.lattice, n=self.n) for turn in turns]
        batch = [
            Candidate(turn.id, turn.context, hypothesis.text, hypothesis)
            for turn, hypotheses in zip(turns, lists, strict=True)
            for hypothesis in hypotheses
        ]
        keys = [(digest(c.id, c.context), _identity(c._hypothesis)) for c in batch]
        scores = iter(
            self._cache.get(keys, lambda lacking: self._call([batch[i] for i in lacking]))
        )
        lattices = []
        for hypotheses in lists:
            tree = nbest_lattice(hypotheses)
            column = np.zeros(tree.num_arcs)
            column[-len(hypotheses) :] = [next(scores) for _ in hypotheses]
            lattices.append(tree.with_score(self.name, column))
        return lattices

    def _call(self, batch: list[Candidate]) -> list[float]:
        # It gets a list of its own, which it may sort or empty.
        result = self.function(list(batch))
        values = list(result) if is_series(result) else None
        if values is None or len(values) != len(batch):
            returned = f"{result!r:.40}" if values is None else f"{len(values)} values"
            raise CsasrError(
                f"'{self.name}' returned {returned} for {len(batch)} candidates. "
                "Return a list with a number for each."
            )
        for candidate, value in zip(batch, values, strict=True):
            if not _is_score(value):
                raise CsasrError(
                    f"'{self.name}' returned {value!r:.40} for '{candidate.text:.60}' of "
                    f"'{candidate.id}'. Return a finite number; -1000 rules a hypothesis out."
                )
        return list(map(float, values))


def is_series(result: object) -> bool:
    """Tell whether iterating gives values in order. A dict would give its keys as the scores."""
    return isinstance(result, Iterable) and not isinstance(result, Mapping | Set)


def _is_score(value: float) -> bool:
    try:
        return bool(abs(value) < _LARGEST)
    except (TypeError, ValueError, RuntimeError):
        return False


def _identity(hypothesis: Hypothesis) -> str:
    """Hash all that a function can see of a hypothesis."""
    lattice = hypothesis.lattice
    places = [arc[3:] for arc in lattice.arcs[hypothesis.path].tolist()]
    return digest(hypothesis.text, hypothesis.scores, places, lattice.langs, lattice.frame_shift)
