"""Running rescorers over many lattices, in batches and with each one's earlier context."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from csasr.batching import batched
from csasr.errors import CsasrError
from csasr.lattice.lattice import Lattice
from csasr.lattice.rescorer import ListeningRescorer, Rescorer, Turn

if TYPE_CHECKING:
    from csasr.hotwords.bias import Hotwords
    from csasr.rescoring.hearing import Recordings

_TURNS_AT_ONCE = 16


def rescore(
    lattices: Iterable[tuple[str, Lattice]] | Mapping[str, Lattice],
    *rescorers: Rescorer,
    context: int = 2,
    calls: Mapping[str, str] | None = None,
    audio: "Recordings | None" = None,
    hotwords: "Hotwords | None" = None,
    model: str | Path | None = None,
) -> Iterator[tuple[str, Lattice]]:
    """Yield each id with its lattice after all the rescorers, in order.

    Args:
        context: How many earlier utterances of its call a turn is given. They are the best paths
            before rescoring, so they do not change from one experiment to the next.
        calls: The call of each id. Without it, ids that differ only in their last number, such as
            `call7-001` and `call7-002`, are of one call.
        audio: For a rescorer that listens: a mapping or a function from each id to its file, or
            to its 8 kHz samples.
        hotwords: The list from which such a rescorer gets each turn's shortlist.
        model: The one that made the lattices, which picks that. By default, the starter model.
    """
    if any(isinstance(one, ListeningRescorer) for one in rescorers):
        from csasr.rescoring.hearing import (
            WithAudio,
        )  # The other rescorers start sooner without it.

        if audio is None:
            raise CsasrError("This rescorer listens. Give each id's file or samples in `audio`.")
        rescorers = tuple(
            WithAudio(one, audio, hotwords, model) if isinstance(one, ListeningRescorer) else one
            for one in rescorers
        )
    elif audio is not None or hotwords is not None:
        raise CsasrError("`audio` and `hotwords` are for a rescorer that listens. Give one.")
    pairs = lattices.items() if isinstance(lattices, Mapping) else lattices
    turns = _turns(pairs, context, calls)
    for batch in batched(turns, _TURNS_AT_ONCE):
        for rescorer in rescorers:
            results = zip(batch, rescorer(batch), strict=True)
            batch = [turn._replace(lattice=lattice) for turn, lattice in results]
        yield from ((turn.id, turn.lattice) for turn in batch)


def _turns(
    lattices: Iterable[tuple[str, Lattice]], context: int, calls: Mapping[str, str] | None
) -> Iterator[Turn]:
    earlier = defaultdict[str, tuple[str, ...]](tuple)
    for id, lattice in lattices:
        call = re.sub(r"\d+$", "", id) if calls is None else calls.get(id, id)
        yield Turn(id, lattice, earlier[call])
        if context > 0 and (text := lattice.path_text(lattice.best_arcs())):
            earlier[call] = (*earlier[call], text)[-context:]
