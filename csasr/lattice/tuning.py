"""Choosing the weights of all scores and the word bonus together, on a dev set's lattices.

Errors are a rough step function of the scales, and a small dev set has lucky spots. So each round
tries a cloud of points and moves to their mean, weighted by how few errors they make. That finds
the middle of a wide valley, and stays near the start where the data say nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csasr.errors import CsasrError
from csasr.graph.scales import Scales
from csasr.lattice.lattice import HOTWORD, NO_WORD, Lattice
from csasr.lattice.nbest import nbest
from csasr.lattice.oracle import count_errors
from csasr.lattice.paths import Floats, best_arcs
from csasr.scoring.utterances import Utterance
from csasr.text.normalise import UNINTELLIGIBLE

Limits = Mapping[str, tuple[float, float]]
"""The least and most for `lm`, `words` (the bonus) or another score. Equal limits fix a value."""

WORDS = "words"

_RADII = (1.5, 1.0, 1.0, 0.7, 0.5, 0.35, 0.25)
_PAIRS = 16
_BONUS_STEP = 2.5
_PRIOR_STEPS = 2.0


@dataclass(frozen=True)
class Tuned:
    """The winning scales, and the dev set's MER: at the start, with them, and around them."""

    scales: Scales
    first_mer: float
    mer: float
    smoothed_mer: float


def tune_scales(
    lattices: Mapping[str, Lattice],
    refs: Mapping[str, Utterance],
    start: Scales | None = None,
    limits: Limits | None = None,
) -> Tuned:
    """Return the scales with which the best paths have the fewest errors, never more than `start`.

    Lattices without a reference are left out. Without `start`, the first lattice's scales are it.
    """
    dev = _DevSet([(lattice, refs[id]) for id, lattice in lattices.items() if id in refs])
    start = start or dev.pairs[0][0].scales
    bounds = {"lm": (0, np.inf), **(limits or {})}
    low, high = np.array([bounds.get(name, (-np.inf, np.inf)) for name in dev.names]).T
    first = np.array([start.lm_scale, start.word_bonus, *map(start.weight, dev.names[2:])])
    steps = np.array([max(0.4 * start.lm_scale, 0.2), _BONUS_STEP, *dev.natural_weights(start)])
    # A new score may be of any size, so its default weight says nothing.
    is_known = [name in ("lm", WORDS, HOTWORD, *start.weights) for name in dev.names]
    centre = prior = np.where(is_known | (steps == 0), first, 0).clip(low, high)

    rng = np.random.default_rng(0)
    for radius in _RADII:
        offsets = radius * steps * rng.standard_normal((_PAIRS, len(steps)))
        points = (centre + np.concatenate([offsets, -offsets])).clip(low, high)
        errors = dev.errors(points)
        chance = max(1.0, np.sqrt(errors.min()) / 5)  # Errors by which near points differ by luck.
        distances = np.square((points - prior) / np.maximum(_PRIOR_STEPS * steps, 1e-30))
        costs = errors / chance + distances.sum(axis=1) / 2
        centre = np.average(points, axis=0, weights=np.exp(costs.min() - costs))

    finalists = np.array([[float(f"{value:.3g}") for value in centre], first]).clip(low, high)
    counts = dev.errors(finalists)
    lm_scale, word_bonus, *others = finalists[counts.argmin()].tolist()
    weights = {**start.weights, **dict(zip(dev.names[2:], others, strict=True))}
    scales = replace(start, lm_scale=lm_scale, word_bonus=word_bonus, weights=weights)
    mers = 100 * np.array([counts[1], counts.min(), errors.mean()]) / dev.num_words
    return Tuned(scales, *mers.tolist())


def sweep_lm_scale(
    lattices: Mapping[str, Lattice], refs: Mapping[str, Utterance], lm_scales: Sequence[float]
) -> list[float]:
    """Return the MER at each LM scale. The other weights stay those of the first lattice."""
    dev = _DevSet([(lattice, refs[id]) for id, lattice in lattices.items() if id in refs])
    scales = dev.pairs[0][0].scales
    others = scales.word_bonus, *map(scales.weight, dev.names[2:])
    errors = dev.errors(np.array([[lm_scale, *others] for lm_scale in lm_scales]))
    return (100 * errors / dev.num_words).tolist()


class _DevSet:
    """Counts errors at many scales. Each distinct hypothesis is aligned only once."""

    def __init__(self, pairs: list[tuple[Lattice, Utterance]]) -> None:
        self.pairs = pairs
        self.num_words = sum(word != UNINTELLIGIBLE for _, ref in pairs for word in ref.words)
        if not self.num_words:
            raise CsasrError("No lattice has a reference with words in it. Check that ids agree.")
        others = {name for lattice, _ in pairs for name in lattice.scores} - {"am", "lm"}
        self.names = ["lm", WORDS, *sorted(others)]
        self._errors: dict[tuple[int, bytes], int] = {}

    def natural_weights(self, scales: Scales) -> list[float]:
        """Return the weight at which each added score tells rivals apart as much as the rest do."""
        if not (added := self.names[2:]):
            return []
        usual = replace(scales, weights=dict.fromkeys(added, 0.0))
        spreads = np.zeros(1 + len(added))
        for lattice, _ in self.pairs:
            rivals = nbest(lattice, usual, 20)
            table = [[h.total, *(h.scores.get(name, 0) for name in added)] for h in rivals]
            spreads += np.std(np.subtract(table, table[0]), axis=0)
        return [max(spreads[0], 1) / own if own else 0.0 for own in spreads[1:]]

    def errors(self, points: Floats) -> Floats:
        """Return the errors of the best paths for each row of weights."""
        keys, unseen = [], {}
        for number, (lattice, ref) in enumerate(self.pairs):
            words = lattice.arcs["word"]
            columns = {**lattice.scores, WORDS: words != NO_WORD}
            table = np.array([columns.get(name, 0 * words) for name in self.names], np.float64)
            for point in points:
                path = best_arcs(lattice.arcs, point @ table + columns["am"])
                keys.append(key := (number, words[path].tobytes()))
                if key not in self._errors and key not in unseen:
                    unseen[key] = ref.words, lattice.path_text(path)
        if unseen:
            counts = count_errors(*zip(*unseen.values(), strict=True))
            self._errors.update(zip(unseen, counts, strict=True))
        return np.reshape([self._errors[key] for key in keys], (-1, len(points))).sum(axis=0)
