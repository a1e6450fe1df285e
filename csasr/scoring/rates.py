"""Error rates over chosen words, with bootstrap intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csasr.scoring.ragged import Ints

RESAMPLES = 1000
# With fewer speakers than this, resampling them says little.
MIN_SPEAKERS = 10
# More units than this are pooled at random into as many blocks, which leaves the variance of a
# sum as it was and bounds the work.
MAX_BLOCKS = 2000

Interval = tuple[float, float]


class Tally(NamedTuple):
    """For each utterance, how many words count towards a measure, and out of how many."""

    counts: Ints
    totals: Ints

    @property
    def percent(self) -> float | None:
        return 100 * int(self.counts.sum()) / int(self.totals.sum()) if self.totals.any() else None


@dataclass(frozen=True)
class Rate:
    """The errors at some set of reference words, and the 95% interval of their `percent`."""

    words: int
    substitutions: int
    deletions: int
    insertions: int
    interval: Interval | None

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def percent(self) -> float | None:
        """None where there are no such words."""
        return 100 * self.errors / self.words if self.words else None


class Bootstrap:
    """Resamples speakers if each utterance has one and there are enough, or else utterances."""

    def __init__(self, speakers: Sequence[str | None], seed: int = 0) -> None:
        ids = {speaker: i for i, speaker in enumerate(dict.fromkeys(speakers))}
        by_speaker = None not in ids and len(ids) >= MIN_SPEAKERS
        self.unit = "speaker" if by_speaker else "utterance"
        units = np.array([ids[s] for s in speakers]) if by_speaker else np.arange(len(speakers))
        self._rng = np.random.default_rng(seed)
        self._blocks = self._rng.permutation(int(units.max()) + 1)[units] % MAX_BLOCKS

    @cached_property
    def _draws(self) -> Ints:
        count = int(self._blocks.max()) + 1
        return self._rng.integers(count, size=(RESAMPLES, count))

    def interval(self, counts: Ints, totals: Ints) -> Interval | None:
        """Return the 95% interval of sum(counts) / sum(totals) in percent, given by utterance.

        It is None unless at least two units have something to count.
        """
        return middle_95(self.percents(counts, totals))

    def percents(self, counts: Ints, totals: Ints) -> NDArray[np.float64]:
        """Return that percentage for each draw, or NaN. Every call makes the same draws."""
        above, below = (np.bincount(self._blocks, values) for values in (counts, totals))
        if np.count_nonzero(below) < 2:
            return np.full(RESAMPLES, np.nan)
        above, below = above[self._draws].sum(axis=1), below[self._draws].sum(axis=1)
        return 100 * above / np.where(below > 0, below, np.nan)


def middle_95(draws: NDArray[np.float64]) -> Interval | None:
    """Return the range of the middle 95% of the finite values."""
    if not len(finite := draws[np.isfinite(draws)]):
        return None
    low, high = np.percentile(finite, [2.5, 97.5])
    return float(low), float(high)
