"""Rescoring one call's passages, each with the turns before it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from csasr.graph.scales import Scales
from csasr.lattice.rescorer import Rescorer, Turn
from csasr.recognizer.passages import Passage

_RESCORED_AT_ONCE, _TURNS_OF_CONTEXT = 8, 8


class SecondPass:
    def __init__(self, rescorer: Rescorer | None, scales: Scales | None) -> None:
        self.rescorer, self._scales = rescorer, scales
        self._context: deque[str] = deque(maxlen=_TURNS_OF_CONTEXT)

    def over(self, passages: Iterator[Passage]) -> Iterator[Passage]:
        """Yield the call's next passages, rescored if there is a rescorer."""
        if self.rescorer is None:
            yield from passages
            return
        while batch := list(islice(passages, _RESCORED_AT_ONCE)):
            turns = []
            for passage in batch:
                id = f"{passage.channel}-{passage.start:.2f}"
                turns.append(Turn(id, passage.lattice, tuple(self._context)))
                self._context.append(passage.transcript.text)
            for passage, lattice in zip(batch, self.rescorer(turns), strict=True):
                weighted = replace(lattice, scales=self._scales or lattice.scales)
                yield Passage.of(passage.channel, passage.start, weighted)
