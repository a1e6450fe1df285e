"""A track's events on their way out, in order, while some wait for the second pass."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

from csasr.recognizer.live.events import Alternative, Draft, Event, Final, Partial, Revision, Switch

Revise = Callable[[Draft, float | None], Awaitable[Revision | None]]
"""As `Reviser.revise`, for one call."""


class _Held(NamedTuple):
    event: Event
    start: float
    since: float | None


class Outbox:
    """Events pass straight through, unless they are a draft or come after one that waits.

    Attributes:
        sending: While any are held, the task that sends them.
    """

    def __init__(self, send: Callable[[Event], None], revise: Revise) -> None:
        self._send, self._revise = send, revise
        self._held: deque[_Held] = deque()
        self.sending: asyncio.Task[None] | None = None

    @property
    def unhurried_seconds(self) -> float:
        """The audio of the drafts that wait and came ahead of the clock."""
        drafts = (event for event, _, since in self._held if since is None)
        return sum(one.time - one.start for one in drafts if isinstance(one, Draft))

    def put(self, event: Event, start: float, ahead: bool) -> None:
        """Take an event of the stream that began at the second `start` of the track."""
        if not (self.sending or isinstance(event, Draft)):
            self._send(_shifted(event, start))
            return
        if self._held and isinstance(self._held[-1].event, Partial):
            self._held.pop()  # It is out of date.
        self._held.append(_Held(event, start, None if ahead else monotonic()))
        self.sending = self.sending or asyncio.create_task(self._send_held())

    async def _send_held(self) -> None:
        try:
            while self._held:
                event, start, since = self._held[0]
                events = [event]
                if isinstance(event, Draft):
                    events = event.settle(await self._revise(event, since))
                self._held.popleft()
                for one in events:
                    self._send(_shifted(one, start))
        finally:
            self.sending = None


def _shifted(event: Event, seconds: float) -> Event:
    if not seconds:
        return event
    time = event.time + seconds
    if isinstance(event, Switch):
        return replace(event, time=time, at=event.at + seconds)
    transcript = event.transcript.shifted(seconds)
    if isinstance(event, Partial):
        return replace(event, time=time, transcript=transcript)
    others = tuple(Alternative(said.shifted(seconds), conf) for said, conf in event.alternatives)
    return Final(time, transcript, others, event.start + seconds, event.lattice)
