"""What a rescorer is: anything that maps a batch of turns to their new lattices."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from csasr.lattice.lattice import Lattice

if TYPE_CHECKING:
    from csasr.audio.reading import Samples


class Turn(NamedTuple):
    """An utterance's lattice, and the texts of those before it in its call, oldest first.

    Attributes:
        samples: Its levelled 8 kHz audio, from the lattice's first frame to its last.
        hotwords: The few that it may hold, best first, as the user spelled them. Only a
            `ListeningRescorer` is given these two.
    """

    id: str
    lattice: Lattice
    context: tuple[str, ...] = ()
    samples: "Samples | None" = None
    hotwords: tuple[str, ...] = ()


Rescorer = Callable[[Sequence[Turn]], list[Lattice]]
"""It returns a lattice for each turn, which keeps the named scores that it does not replace."""


@runtime_checkable
class ListeningRescorer(Protocol):
    """A rescorer that needs each turn's samples, and up to `prompt_hotwords` hotwords."""

    @property
    def prompt_hotwords(self) -> int: ...

    def __call__(self, turns: Sequence[Turn], /) -> list[Lattice]: ...
