"""Tuning a graph's scales and the prior scale on the dev set."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import median_low

from csasr.graph.scales import Scales
from csasr.lattice.calibration import calibrate
from csasr.lattice.lattice import Lattice
from csasr.lattice.tuning import WORDS, Limits, Tuned, tune_scales
from csasr.recipe.config import DecodeConfig
from csasr.scoring.utterances import Utterance

_MAX_DECODES = 4
_FAR_RATIO, _FAR_BONUS = 1.3, 2.0


@dataclass(frozen=True)
class Trial:
    """The winner on the lattices of one search of dev."""

    prior_scale: float
    searched_with: Scales
    winner: Tuned

    @property
    def moved_far(self) -> bool:
        old, new = self.searched_with, self.winner.scales
        low, high = sorted([old.lm_scale, new.lm_scale])
        return high > _FAR_RATIO * low or abs(new.word_bonus - old.word_bonus) > _FAR_BONUS

    def __str__(self) -> str:
        winner = self.winner
        return f"dev MER {winner.mer:.1f} with {winner.scales}, prior scale {self.prior_scale:g}"


def limits_of(config: DecodeConfig) -> Limits:
    lists = {"lm": config.lm_scales, WORDS: config.word_bonuses}
    return {name: (min(values), max(values)) for name, values in lists.items()}


def tune_search(
    search: Callable[[Scales, float], Iterable[tuple[str, Lattice]]],
    refs: Mapping[str, Utterance],
    config: DecodeConfig,
    prior_scales: Sequence[float],
) -> tuple[Trial, list[Trial]]:
    """Return the best trial, with its confidences calibrated, and all that were made.

    `search` decodes dev with given scales and prior scale.
    Lattices hold only the paths that the search's scales favoured. So when the winner is far from
    those, dev is searched again with it.
    """
    scales = Scales(median_low(config.lm_scales), median_low(config.word_bonuses))
    trials, finalists = [], []
    for prior_scale in prior_scales:
        for _ in range(_MAX_DECODES):
            lattices = dict(search(scales, prior_scale))
            trial = Trial(
                prior_scale, scales, tune_scales(lattices, refs, scales, limits_of(config))
            )
            trials.append(trial)
            scales = trial.winner.scales
            if not trial.moved_far:
                break
        calibrated = replace(trial.winner, scales=calibrate(lattices, refs, scales))
        finalists.append(replace(trial, winner=calibrated))
    return min(finalists, key=lambda trial: trial.winner.smoothed_mer), trials


def write_trials(path: Path, trials: Sequence[Trial]) -> None:
    path.write_text(json.dumps(list(map(asdict, trials)), indent=1) + "\n", encoding="utf-8")
