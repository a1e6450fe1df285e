"""What a call costs, and so how many are admitted and what is left for previews and files."""

from dataclasses import dataclass, field
from math import inf
from statistics import median
from time import monotonic
from typing import NamedTuple

from csasr.recognizer.live.events import Event, Final, Partial
from csasr.server.config import Limits
from csasr.server.meter import Meter
from csasr.server.track import Track

# Rounds of a natively streaming model start this far apart, so that calls gather into batches.
GATHER_SECONDS = 0.03

_TALKING_SECONDS = 5.0
_PRIOR_SECONDS = 20.0  # The rehearsal of the second pass counts as this much talk.
_AROUND_WORDS = 1.0  # The seconds of an utterance before its first word and after its last.
_MIN_SPARE = 0.1
_KEPT = 0.95  # The weight that earlier second passes keep beside each new one.


class Cost(NamedTuple):
    """Seconds of a core: for a round however small, and for a second of a talking track.

    Attributes:
        second_pass: The time for which that second keeps the pass, and all its threads, busy.
    """

    round: float
    track: float
    second_pass: float = 0.0
    pass_threads: int = 1


@dataclass
class _Account:
    """A track's needed work since its last final, and its debt for previews."""

    work: float = 0.0
    since: float = 0.0
    talked_at: float = -inf
    previews: Meter = field(default_factory=lambda: Meter(1.0))


class Load:
    """Every track is booked as if it talked all the time, so silent calls cannot overbook.

    The cost of that is timed at the start, and then on the utterances of the calls themselves.
    """

    def __init__(self, cores: int, cost: Cost, limits: Limits) -> None:
        self._cores, self._first, self._limits = cores, cost, limits
        self._budget = cores * limits.max_load - cost.round / GATHER_SECONDS
        self._work, self._seconds = cost.track, 1.0
        self._pass = cost.second_pass * _PRIOR_SECONDS, _PRIOR_SECONDS  # Work, and audio.
        self._accounts: dict[Track, _Account] = {}

    def __len__(self) -> int:
        return len(self._accounts)

    @property
    def cost(self) -> float:
        """A few calls run in small batches on cold caches, which says little about many."""
        trust = min(1.0, 2 * len(self) * self._first.track / self._cores)
        first_pass = trust * self._work / self._seconds + (1 - trust) * self._first.track
        return first_pass + self._pass_cost * self._first.pass_threads

    @property
    def capacity(self) -> int:
        """The second pass takes one utterance at a time, however many cores there are."""
        tracks = max(self._cores, int(self._budget / self.cost))
        if not self._pass_cost:
            return tracks
        return min(tracks, max(1, int(self._limits.max_load / self._pass_cost)))

    @property
    def _pass_cost(self) -> float:
        work, seconds = self._pass
        return work / seconds

    def has_room(self, tracks: int) -> bool:
        if not self._accounts:
            return True
        lags = [track.backlog for track in self._accounts if not track.ahead]
        late = len(lags) >= self._cores and median(lags) > self._limits.max_lag
        return len(self) + tracks <= self.capacity and not late

    def book(self, track: Track) -> None:
        self._accounts[track] = _Account()

    def release(self, track: Track) -> None:
        del self._accounts[track]

    def spare(self) -> float | None:
        """Return the cores that tracks ahead of the clock may use, or None if none is live."""
        live = sum(not track.ahead for track in self._accounts)
        return max(_MIN_SPARE, self._budget - live * self.cost) if live else None

    def affords_preview(self, track: Track) -> bool:
        """Share what the finals leave over equally among the live tracks that are talking."""
        if track.ahead or track.backlog > self._limits.max_lag:
            return False
        own, recently = self._accounts[track], monotonic() - _TALKING_SECONDS
        talking = sum(one is own or one.talked_at > recently for one in self._accounts.values())
        own.previews.rate = max(0.0, self._budget / talking - self.cost)
        return own.previews.rate > 0 and own.previews.add() == 0

    def record_pass(self, work: float, seconds: float) -> None:
        """Account for the second pass of an utterance. Only the pass's own thread calls this."""
        work = min(
            work, self._limits.max_pass_seconds
        )  # One stall must not shut the door for long.
        self._pass = _KEPT * self._pass[0] + work, _KEPT * self._pass[1] + seconds

    def record(
        self, track: Track, events: list[Event], seconds: float, size: int, preview: bool
    ) -> None:
        """Account for a round of `size` tracks, in which this one may have had a `preview`."""
        account = self._accounts[track]
        finals = [event for event in events if isinstance(event, Final)]
        if finals or any(isinstance(event, Partial) for event in events):
            account.talked_at = monotonic()
        if preview:
            # A preview may spare the final its own pass, so this utterance's cost is unknown.
            account.work = inf
            account.previews.add(0.0 if finals else seconds)
        else:
            account.work += max(seconds - self._first.round, seconds / 4) / size
        if not finals:
            return
        words = [word for final in finals for word in final.transcript.words]
        talk = words[-1].end - words[0].start + _AROUND_WORDS if words else 0.0
        heard = finals[-1].time - account.since
        if account.work < inf and not track.ahead and 0 < heard < 2 * talk:
            weight = 1 / (10 + 2 * len(self))
            self._work += weight * (account.work - self._work)
            self._seconds += weight * (min(heard, talk) - self._seconds)
        account.work, account.since = 0.0, finals[-1].time
