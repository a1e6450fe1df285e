"""Error rates of systems that were trained several times, and paired comparisons of two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csasr.errors import CsasrError
from csasr.scoring.rates import Interval, Tally, middle_95
from csasr.scoring.score import Scores


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. Either is None where there is too little to count."""

    value: float | None
    interval: Interval | None = None


def mean_rate(runs: Sequence[Scores], measure: str) -> Estimate:
    """Return the mean of a measure of `Scores.tallies` over runs on one set, in percent."""
    tally = _pooled(runs, measure)
    return Estimate(tally.percent, runs[0].bootstrap.interval(*tally))


def paired(
    runs: Sequence[Scores], others: Sequence[Scores], measure: str
) -> tuple[Estimate, Estimate]:
    """Return the mean of `runs` less that of `others`, in points, and the ratio of the two.

    Both are scored on the same draws of speakers or utterances, so what makes one draw harder than
    another cancels out. The intervals say nothing of how another training would turn out.
    """
    if any(own.pairing.ids != runs[0].pairing.ids for own in [*runs, *others]):
        raise CsasrError("systems can be compared only on the same utterances.")
    ours, theirs = _pooled(runs, measure), _pooled(others, measure)
    if ours.percent is None or theirs.percent is None:
        return Estimate(None), Estimate(None)
    bootstrap = runs[0].bootstrap
    our_draws, their_draws = bootstrap.percents(*ours), bootstrap.percents(*theirs)
    difference = Estimate(ours.percent - theirs.percent, middle_95(our_draws - their_draws))
    if not theirs.percent:
        return difference, Estimate(None)
    with np.errstate(divide="ignore", invalid="ignore"):
        return difference, Estimate(
            ours.percent / theirs.percent, middle_95(our_draws / their_draws)
        )


def _pooled(runs: Sequence[Scores], measure: str) -> Tally:
    return Tally(*np.sum([own.tallies[measure] for own in runs], axis=0))
