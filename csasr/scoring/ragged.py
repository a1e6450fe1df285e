"""Sequences of different lengths, such as the words of each utterance, in one flat array."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Ragged:
    """Row `r` is `values[bounds[r] : bounds[r + 1]]`. A position is an index into `values`."""

    values: Ints
    bounds: Ints

    @classmethod
    def encode(cls, rows: Sequence[Sequence[str]], ids: Mapping[str, int]) -> "Ragged":
        """Return the rows with each symbol replaced by its id."""
        values = np.fromiter(map(ids.__getitem__, chain.from_iterable(rows)), np.int64)
        return cls(values, bounds_of(np.fromiter(map(len, rows), np.int64)))

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def rows(self) -> Ints:
        """The row of each position."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def count(self, chosen: Mask) -> Ints:
        """Return how many of each row's positions are chosen."""
        return np.bincount(self.rows[chosen], minlength=len(self.lengths))

    def take(self, rows: Ints) -> "Ragged":
        """Return these rows, in this order."""
        lengths = self.lengths[rows]
        bounds = bounds_of(lengths)
        positions = np.arange(bounds[-1]) + np.repeat(self.bounds[rows] - bounds[:-1], lengths)
        return Ragged(self.values[positions], bounds)


def bounds_of(lengths: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def numbering() -> dict[str, int]:
    """Return a mapping that gives each new symbol the next id, from 0, when it is looked up."""
    return defaultdict(count().__next__)
