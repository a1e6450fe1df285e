"""One party's audio on its way through the recogniser. Only the event loop touches it."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from csasr.audio.packets import Encoding
from csasr.hotwords.bias import Bias
from csasr.recognizer.live.events import Event
from csasr.recognizer.live.stream import Stream
from csasr.server.meter import Meter
from csasr.server.outbox import Outbox, Revise

# A client is ahead of the clock once it has gained a second, beyond one packet, on this speed.
_BRISK, _AHEAD, _LONG_PACKET = 1.5, 1.0, 2.0
# So many seconds may come at once after a stall, and a lead is remembered up to so many.
_STALL_CREDIT, _MAX_LEAD = 5.0, 10.0
# A longer gap is skipped, not decoded as silence.
_LONG_GAP = 2.0
_SILENCE = {"pcm16": b"\0\0", "mulaw": b"\xff", "alaw": b"\xd5"}


class AudioFormat(NamedTuple):
    encoding: Encoding = "pcm16"
    rate: int = 8000

    @property
    def width(self) -> int:
        return len(_SILENCE[self.encoding])


class _Part(NamedTuple):
    stream: Stream
    start: float


class Track:
    """A run of streams: the next begins after a long gap, or with another format or graph.

    Attributes:
        seconds: The audio time up to which it has been fed.
        ahead: Whether audio comes faster than it is spoken, as from a file.
        work: While it is queued or being advanced, a future that is then done.
    """

    def __init__(
        self,
        name: str,
        open_stream: Callable[[AudioFormat], Stream],
        wake: Callable[["Track"], None],
        report: Callable[["Track", Event | BaseException], None],
        revise: Revise,
    ) -> None:
        self.name, self._open_stream, self._wake, self._report = name, open_stream, wake, report
        self.seconds, self.ahead = 0.0, False
        self.work: asyncio.Future[None] | None = None
        self._outbox = Outbox(partial(report, self), revise)
        self._parts: deque[_Part] = deque()
        self._fed: Stream | None = None
        self._format, self._bytes_per_second, self._bytes = AudioFormat(), 16000, 0
        self._lead = Meter(_BRISK, -_STALL_CREDIT, _MAX_LEAD)

    @property
    def stream(self) -> Stream:
        """The stream to advance: the oldest that has not ended."""
        return self._parts[0].stream

    @property
    def is_busy(self) -> bool:
        """Whether either pass has work, for which the reading of its audio may have paused."""
        return bool(self.work or self._outbox.sending)

    @property
    def backlog(self) -> float:
        """The seconds that wait, with one more for each stream that waits for another's end.

        A file's drafts count too, so that its sender is slowed to the pace of the second pass.
        """
        waiting = sum(part.stream.backlog + bool(at) for at, part in enumerate(self._parts))
        return waiting + self._outbox.unhurried_seconds if self._outbox.sending else waiting

    def set_format(self, format: AudioFormat) -> None:
        if format != self._format:
            self.cut()
            self._format, self._bytes = format, 0
            self._bytes_per_second = format.rate * format.width

    def set_hotwords(self, bias: Bias | None) -> None:
        if self._fed:
            self._fed.set_hotwords(bias)

    def feed(self, packet: bytes) -> None:
        (self._fed or self._begin()).feed(packet)
        seconds = len(packet) / self._bytes_per_second
        self._bytes += len(packet)
        self.seconds += seconds
        self.ahead = self._lead.add(seconds) > _AHEAD + min(seconds, _LONG_PACKET)
        self._offer()

    def skip_to(self, second: float) -> None:
        """Pass over audio that never came, so that later times stay true."""
        if second - self.seconds > _LONG_GAP:
            self.cut()
            self.seconds = second
        else:
            count = round((second - self.seconds) * self._format.rate)
            self.feed(_SILENCE[self._format.encoding] * count)

    def flush(self) -> None:
        """End the utterance."""
        if self._fed:
            self._fed.feed_flush()
            self._offer()

    def cut(self) -> None:
        """End the stream. Further audio begins another."""
        if self._fed:
            self._fed.feed_end()
            self._fed = None
            self._offer()

    async def hear_out(self, timeout: float | None = None) -> None:
        """Wait for the first pass of the audio so far."""
        if self.work:
            await asyncio.wait([self.work], timeout=timeout)

    async def settle(self) -> None:
        """Wait until all results of the audio so far have been reported."""
        await self.hear_out()
        if self._outbox.sending:
            await asyncio.wait([self._outbox.sending])

    def advanced(self, events: list[Event], error: BaseException | None) -> None:
        """Take the outcome of a round, and ask for another if there is more to do."""
        stream, start = self._parts[0]
        for event in events:
            self._outbox.put(event, start, self.ahead)
        if error or stream.ended:
            self._parts.popleft()
        if error:
            self._fed = None if self._fed is stream else self._fed
            self._report(self, error)
        if self._parts and self.stream.ready:
            self._wake(self)
        elif self.work:
            self.work.set_result(None)
            self.work = None

    def _begin(self) -> Stream:
        self._fed = stream = self._open_stream(self._format)
        self._parts.append(_Part(stream, self.seconds))
        if self._bytes % self._format.width:
            stream.feed(b"\0")  # The last stream ended with a sample's low byte.
        return stream

    def _offer(self) -> None:
        if not self.work and self._parts[0].stream.ready:
            self.work = asyncio.get_running_loop().create_future()
            self._wake(self)
