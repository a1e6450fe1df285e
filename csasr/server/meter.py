"""A leaky bucket, for all that is rationed over time."""

from math import inf
from time import monotonic


class Meter:
    """A level that falls by `rate` each second, and stays between `floor` and `ceiling`.

    It starts at 0. A floor below that is credit, which is saved up while nothing is added.
    """

    def __init__(self, rate: float, floor: float = 0.0, ceiling: float = inf) -> None:
        self.rate, self._floor, self._ceiling = rate, floor, ceiling
        self._level, self._read_at = 0.0, monotonic()

    def add(self, amount: float = 0.0) -> float:
        """Return the level after adding to it."""
        now = monotonic()
        drained = max(self._floor, self._level - self.rate * (now - self._read_at))
        self._level, self._read_at = min(self._ceiling, drained + amount), now
        return self._level
