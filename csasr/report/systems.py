"""The one or two systems that a report is about, scored on the same utterances."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from csasr.errors import CsasrError
from csasr.lattice.files import read_lattices
from csasr.lattice.lattice import Lattice
from csasr.report.heads import Posteriors, read_heads
from csasr.report.run import Clip, Run
from csasr.scoring.score import score
from csasr.scoring.utterances import read_utterances


@dataclass(frozen=True)
class System:
    """One decoding method of one run."""

    run: Run
    method: str

    @property
    def sets(self) -> list[str]:
        return [name for name, own in self.run.index.sets.items() if self.method in own.methods]

    def lattices(self, set_name: str, ids: Collection[str]) -> dict[str, Lattice]:
        """Return these utterances' lattices, or none if the method makes none."""
        path = self.run.index.sets[set_name].methods[self.method].lattices
        return dict(read_lattices(self.run.root / path, only=set(ids))) if path and ids else {}

    def heads(self, set_name: str, ids: Collection[str]) -> dict[str, Posteriors]:
        path = self.run.index.sets[set_name].methods[self.method].heads
        return read_heads(self.run.root / path, ids) if path and ids else {}


class Scored:
    """A system's errors on some clips of a set. `errors` and `words` follow the sorted ids."""

    def __init__(self, system: System, set_name: str, clips: Mapping[str, Clip]) -> None:
        self.system, self.set_name = system, set_name
        self.held_out = system.run.index.sets[set_name]
        method = self.held_out.methods[system.method]
        self.lattice_method = Path(method.lattices).stem if method.lattices else None
        refs = {id: clip.reference for id, clip in clips.items()}
        self.scores = score(refs, read_utterances(system.run.root / method.hypotheses))
        self.errors, self.words = self.scores.tallies["mer"]


def shared_clips(systems: Sequence[System], set_name: str) -> dict[str, Clip]:
    """Return, sorted by id, the clips that have the same words in every run."""
    first, last = (system.run.index.sets[set_name].clips for system in (systems[0], systems[-1]))
    return {
        id: first[id]
        for id in sorted(first.keys() & last.keys())
        if list(first[id].reference.words) == list(last[id].reference.words)
    }


def choose_sets(systems: Sequence[System], wanted: Sequence[str]) -> list[str]:
    """Return the `wanted` sets, or else all in which the systems share words, `test` first."""
    usable = [
        name
        for name in sorted(systems[0].sets, key=lambda name: (name != "test", name))
        if name in systems[-1].sets
        and any(clip.reference.words for clip in shared_clips(systems, name).values())
    ]
    roots = " and ".join(dict.fromkeys(str(system.run.root) for system in systems))
    if not usable:
        raise CsasrError(
            f"{roots} share no utterance: none has the same set, id and words in both. "
            "Decode one test set in both runs, through corpus.sets."
        )
    if unknown := [name for name in wanted if name not in usable]:
        raise CsasrError(f"{roots}: no set '{unknown[0]}' to show. There are: {', '.join(usable)}.")
    return list(dict.fromkeys(wanted)) or usable
