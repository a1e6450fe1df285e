"""Line charts of the training losses and of the LM-scale sweep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csasr.lattice.tuning import sweep_lm_scale
from csasr.report.systems import System

MAX_SWEPT = 500  # Utterances of dev.
_SWEEP_POINTS = 21
_TERMS = {"loss": "Total loss", "ctc": "CTC", "lid": "LID", "lal": "LAL"}


@dataclass(frozen=True)
class Line:
    """The points of one system, by its number, and one of them to mark."""

    system: int
    points: list[tuple[float, float]]
    mark: tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """Round numbers that span some values."""

    ticks: list[float]

    @classmethod
    def over(cls, values: Sequence[float], least_step: float = 0) -> "Axis":
        low, high = min(values), max(values)
        rough = max((high - low) / 5, least_step, 1e-4)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(factor * unit for factor in (1, 2, 5, 10) if factor * unit >= rough)
        first = math.floor(low / step)
        return cls([n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)])

    def share(self, value: float) -> float:
        """Return where a value lies, from 0 at the first tick to 1 at the last."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


@dataclass(frozen=True)
class Chart:
    title: str
    lines: list[Line]
    x: Axis
    y: Axis

    @classmethod
    def of(cls, title: str, lines: list[Line], least_x_step: float = 0) -> "Chart":
        xs, ys = zip(*(point for line in lines for point in line.points), strict=True)
        return cls(title, lines, Axis.over(xs, least_x_step), Axis.over(ys))


def training_charts(systems: Sequence[System]) -> list[Chart]:
    """Return a chart for each loss term, with a line for each run."""
    runs = {system.run.root: system.run for system in systems}.values()
    terms: dict[str, list[Line]] = {}
    for number, run in enumerate(runs):
        epochs = run.index.epochs
        for term in dict.fromkeys(term for losses in epochs for term in losses):
            values = [(epoch, losses.get(term)) for epoch, losses in enumerate(epochs, 1)]
            if points := [(float(x), y) for x, y in values if y is not None and math.isfinite(y)]:
                terms.setdefault(term, []).append(Line(number, points, points[-1]))
    return [Chart.of(_TERMS.get(term, term.capitalize()), own, 1) for term, own in terms.items()]


def sweep_chart(systems: Sequence[System]) -> Chart | None:
    """Return dev's MER against the LM scale, with the tuned scale marked, from saved lattices."""
    lines = []
    for number, system in enumerate(systems):
        clips = system.run.index.sets["dev"].clips if "dev" in system.sets else {}
        ids = sorted(id for id, clip in clips.items() if clip.reference.words)
        ids = ids[:: math.ceil(len(ids) / MAX_SWEPT) or 1]
        if ids and (lattices := system.lattices("dev", ids)):
            tuned = next(iter(lattices.values())).scales.lm_scale
            spread = np.linspace(0, math.ceil(5 * tuned) / 2, _SWEEP_POINTS).tolist()
            scales = sorted({tuned, *spread})
            mers = sweep_lm_scale(lattices, {id: clips[id].reference for id in ids}, scales)
            points = list(zip(scales, mers, strict=True))
            lines.append(Line(number, points, points[scales.index(tuned)]))
    return Chart.of("MER on dev, %", lines) if lines else None
