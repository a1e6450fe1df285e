"""Choosing the LM scale and the word bonus together, on the dev set's lattices."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median_low

import numpy as np
from scipy.ndimage import gaussian_filter

from csasr.graph.scales import Scales
from csasr.lattice.lattice import Lattice
from csasr.recipe.config import DecodeConfig
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance


@dataclass(frozen=True)
class Sweep:
    """Dev MER for each LM scale (rows) and word bonus (columns), and the choice among them."""

    prior_scale: float
    lm_scales: list[float]
    word_bonuses: list[float]
    mers: list[list[float]]
    scales: Scales
    mer: float
    smoothed_mer: float

    def __str__(self) -> str:
        return (
            f"dev MER {self.mer:.1f} with LM scale {self.scales.lm_scale:g}, "
            f"word bonus {self.scales.word_bonus:g} and prior scale {self.prior_scale:g}"
        )


def middle_of_grid(config: DecodeConfig) -> Scales:
    return Scales(median_low(config.lm_scales), median_low(config.word_bonuses))


def sweep_scales(
    lattices: Mapping[str, Lattice],
    refs: Mapping[str, Utterance],
    config: DecodeConfig,
    prior_scale: float,
) -> Sweep:
    """Try every pair. A pair is judged with its neighbours, as a small dev set has lucky spots."""

    def mer(scales: Scales) -> float:
        texts = {id: lattice.best_path(scales).text for id, lattice in lattices.items()}
        return score(refs, {id: Utterance.from_text(id, text) for id, text in texts.items()}).mer

    lm_scales, bonuses = sorted(config.lm_scales), sorted(config.word_bonuses)
    mers = [[mer(Scales(lm_scale, bonus)) for bonus in bonuses] for lm_scale in lm_scales]
    smoothed = gaussian_filter(np.array(mers), sigma=0.7, mode="nearest")
    row, column = divmod(int(smoothed.argmin()), len(bonuses))
    best = Scales(lm_scales[row], bonuses[column])
    return Sweep(prior_scale, lm_scales, bonuses, mers, best, mers[row][column], smoothed.min())


def write_sweeps(path: Path, sweeps: Sequence[Sweep]) -> None:
    path.write_text(json.dumps([asdict(sweep) for sweep in sweeps]) + "\n", encoding="utf-8")
