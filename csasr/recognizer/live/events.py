"""What a stream reports. `time` is how much of the call had been heard, in seconds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from csasr.lattice.lattice import Lattice
from csasr.results import Transcript


@dataclass(frozen=True)
class Partial:
    """The open utterance so far. Its words have no confidence yet.

    Attributes:
        stable: How many of its first words all later results of the utterance will keep.
    """

    time: float
    transcript: Transcript
    stable: int

    def to_json(self) -> dict[str, Any]:
        said = self.transcript.to_json()
        for word in said["words"]:
            del word["conf"]
        return {"type": "partial", "time": round(self.time, 4), **said, "stable": self.stable}


@dataclass(frozen=True)
class Switch:
    """A change of language at the second `at`, between two words that will not change."""

    time: float
    at: float
    before: str
    after: str

    def to_json(self) -> dict[str, Any]:
        times = {"time": round(self.time, 4), "at": round(self.at, 3)}
        return {"type": "switch", **times, "before": self.before, "after": self.after}


class Alternative(NamedTuple):
    """A hypothesis, and its share of the probability of those that are listed."""

    transcript: Transcript
    conf: float


@dataclass(frozen=True)
class Final:
    """A whole utterance. One without words takes back partials that turned out to be noise.

    Attributes:
        start: The second of the call at which the lattice's first frame lies.
        alternatives: Distinct hypotheses, of which the first is `transcript`.
    """

    time: float
    transcript: Transcript
    alternatives: tuple[Alternative, ...]
    start: float
    lattice: Lattice = field(repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        alternatives = [
            {"text": transcript.text, "conf": round(conf, 3)}
            for transcript, conf in self.alternatives
        ]
        said = self.transcript.to_json()
        return {"type": "final", "time": round(self.time, 4), **said, "alternatives": alternatives}


class Revision(NamedTuple):
    """A second pass's words as the graph spells them, and its final."""

    spoken: Transcript
    final: Final


@dataclass(frozen=True)
class Draft(Final):
    """The first pass's final, from a stream that leaves its second pass to the caller.

    Attributes:
        revise: Runs the second pass, on any thread.
        settle: Takes its result, or None to do without, and returns the utterance's switches and
            its final. Call it once for each of a stream's drafts, in their order.
    """

    revise: Callable[[], Revision] = field(repr=False, compare=False)
    settle: Callable[[Revision | None], list["Event"]] = field(repr=False, compare=False)


Event = Partial | Switch | Final
