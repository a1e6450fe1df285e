"""Loops that start interpreted, and are compiled once there is enough work to repay it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

# Python does this many steps in about the time that Numba takes to start.
INTERPRETED_STEPS = 300_000


class Kernel:
    """Decorates a function that Numba can compile, so that small jobs never import Numba."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.interpreted = function
        self._steps = 0

    @cached_property
    def compiled(self) -> Callable[..., Any]:
        import numba

        return numba.njit(cache=True, nogil=True)(self.interpreted)

    def for_steps(self, steps: int) -> Callable[..., Any]:
        """Return the form to call for about this many more passes of the inner loop."""
        self._steps += steps
        return self.compiled if self._steps > INTERPRETED_STEPS else self.interpreted
