"""Each training cut's spoken reading and switch points, as three tensors for a checkpoint."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from csasr.model.acoustic import AcousticModel
from csasr.training.align import align_examples
from csasr.training.examples import Example, Examples
from csasr.training.team import Team

_NAMES = ("aligned/readings", "aligned/switch_counts", "aligned/switch_points")
_CUTS_AT_ONCE = 256


def is_aligned(tensors: Mapping[str, Tensor]) -> bool:
    return _NAMES[0] in tensors


def align_corpus(model: AcousticModel, examples: Examples, team: Team) -> dict[str, Tensor]:
    """Align the cuts that have a choice of reading or of language."""

    def align_from(start: int) -> tuple[NDArray[np.generic], ...]:
        block = examples[start : start + _CUTS_AT_ONCE]
        needed = [number for number, example in enumerate(block) if _has_choices(example)]
        found = align_examples(model, [block[number] for number in needed], quiet=True)
        readings, counts = np.zeros((2, len(block)), np.int16)
        points: list[float] = []
        for number, alignment in zip(needed, found, strict=True):
            if alignment:
                own = alignment.transcript.switch_points
                readings[number], counts[number] = alignment.reading, len(own)
                points += own
        bar.update(len(block) * team.size)
        return readings, counts, np.array(points, np.float32)

    hidden = not team.leads or None
    with tqdm(desc="Aligning", total=len(examples), unit="cut", disable=hidden) as bar:
        blocks = team.map(align_from, range(0, len(examples), _CUTS_AT_ONCE))
    columns = (torch.from_numpy(np.concatenate(parts)) for parts in zip(*blocks, strict=True))
    return dict(zip(_NAMES, columns, strict=True))


def as_aligned(examples: Examples, tensors: Mapping[str, Tensor]) -> Examples:
    """Return the examples that `align_corpus` was given, each with what it found."""
    readings, counts, points = (tensors[name].numpy() for name in _NAMES)
    ends = counts.cumsum()

    def make(number: int) -> Example:
        example, own = examples[number], points[ends[number] - counts[number] : ends[number]]
        reading = example.readings[readings[number]]
        return replace(example, readings=[reading], switch_points=own.tolist())

    return Examples(make, examples.rows)


def _has_choices(example: Example) -> bool:
    return len(example.readings) > 1 or len({lang for _, lang in example.readings[0]}) > 1
