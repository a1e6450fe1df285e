"""Rescoring one call's passages, each with the turns before it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import TypeVar

from csasr.batching import batched
from csasr.graph.scales import Scales
from csasr.hotwords.bias import Bias
from csasr.lattice.lattice import Lattice
from csasr.lattice.rescorer import ListeningRescorer, Rescorer, Turn
from csasr.recognizer.passages import HeardPassage, Passage
from csasr.rescoring.hearing import under_frames
from csasr.rescoring.shortlist import shortlist
from csasr.text.tokens import TokenTable

_RESCORED_AT_ONCE, _TURNS_OF_CONTEXT = 8, 8

_P = TypeVar("_P", bound=Passage)


class SecondPass:
    """If it `listens`, it must be given each passage as a `HeardPassage`."""

    def __init__(self, rescorer: Rescorer, scales: Scales | None, tokens: TokenTable) -> None:
        self._rescorer, self._scales, self._tokens = rescorer, scales, tokens
        self._listener = rescorer if isinstance(rescorer, ListeningRescorer) else None
        self.listens = self._listener is not None
        self._context: deque[str] = deque(maxlen=_TURNS_OF_CONTEXT)

    def over(self, passages: Iterator[_P], bias: Bias | None) -> Iterator[_P]:
        """Yield the call's next passages, rescored in batches."""
        for batch in batched(passages, _RESCORED_AT_ONCE):
            yield from self.rescored(batch, list(map(self.turn, batch)), [bias] if bias else [])

    def turn(self, passage: Passage) -> Turn:
        """Return the call's next turn, as yet without audio. Turns must be taken in order."""
        turn = Turn(f"{passage.channel}-{passage.start:.2f}", passage.lattice, tuple(self._context))
        self._context.append(passage.transcript.text)
        return turn

    def rescored(
        self, passages: Sequence[_P], turns: Sequence[Turn], lists: Sequence[Bias]
    ) -> list[_P]:
        """Run the rescorer, at any later time and on any thread. The search had these `lists`."""
        heard = [self._heard(*pair, lists) for pair in zip(turns, passages, strict=True)]
        return [
            passage.with_lattice(self._weighted(lattice, passage.lattice))
            for passage, lattice in zip(passages, self._rescorer(heard), strict=True)
        ]

    def _heard(self, turn: Turn, passage: Passage, lists: Sequence[Bias]) -> Turn:
        if self._listener is None:
            return turn
        assert isinstance(passage, HeardPassage)
        count, lattice = self._listener.prompt_hotwords, passage.lattice
        each = [shortlist(bias, passage.log_probs, lattice, self._tokens, count) for bias in lists]
        by_turns = dict.fromkeys(filter(None, chain(*zip_longest(*each))))
        samples = under_frames(passage.samples, lattice)
        return turn._replace(samples=samples, hotwords=tuple(by_turns)[:count])

    def _weighted(self, lattice: Lattice, before: Lattice) -> Lattice:
        # Scales tuned beside a listener's scores don't suit a lattice that it passed over.
        passed_over = self.listens and lattice.scores.keys() == before.scores.keys()
        return (
            replace(lattice, scales=self._scales) if self._scales and not passed_over else lattice
        )
