"""What a rescorer is: anything that maps a batch of turns to their new lattices."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from csasr.lattice.lattice import Lattice


class Turn(NamedTuple):
    """An utterance's lattice, and the texts of those before it in its call, oldest first."""

    id: str
    lattice: Lattice
    context: tuple[str, ...] = ()


Rescorer = Callable[[Sequence[Turn]], list[Lattice]]
"""It returns a lattice for each turn, which keeps the named scores that it does not replace."""
