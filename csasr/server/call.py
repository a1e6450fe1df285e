"""A call from its connection to its last final, whatever its protocol."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from time import monotonic
from typing import Any

from csasr.hotwords.bias import Bias
from csasr.recognizer.live.config import StreamConfig
from csasr.recognizer.live.events import Event, Final, Partial
from csasr.recognizer.live.stream import Stream
from csasr.server import metrics
from csasr.server.options import CallOptions, checked_id
from csasr.server.refusal import Refusal, explained
from csasr.server.switchboard import Switchboard
from csasr.server.track import AudioFormat, Track

logger = logging.getLogger(__name__)

INBOUND = "inbound"


class Call:
    """A protocol hands its reading of the connection to `attend`, and feeds the `tracks`.

    Args:
        reply: Takes each result, in a protocol that can return text to its client.

    Attributes:
        names: Its id, and any other by which it can be found. Empty until it has started.
    """

    def __init__(
        self,
        board: Switchboard,
        protocol: str,
        transport: object,
        reply: Callable[[Event], None] | None = None,
    ) -> None:
        self._board, self._transport, self._reply = board, transport, reply
        self.protocol, self.limits = protocol, board.limits
        self.names: tuple[str, ...] = ()
        self.tracks: dict[str, Track] = {}
        self.options, self.edition = CallOptions(), board.catalogue.edition()
        self._bias: Bias | None = None
        self._updating = asyncio.Lock()
        self._reader: asyncio.Task[bool]
        self._refusal: Refusal | None = None
        self._admitted = False
        self._finals = self._unheard = self._bad_messages = 0
        self._heard: dict[Track, tuple[float, float]] = {}  # Seconds of audio, and since when.

    async def attend(self, reading: Coroutine[Any, Any, bool]) -> Refusal | None:
        """Read until the call ends in any way, deliver its finals, and return what cut it off.

        Args:
            reading: Returns whether the client ended the call as its protocol says.
        """
        self._board.connected.add(self)
        self._reader, connected_at = asyncio.create_task(reading), monotonic()
        limits = self.limits
        tick = min(1.0, limits.start_seconds / 2, limits.idle_seconds / 4, limits.stall_seconds / 4)
        try:
            while not (await asyncio.wait([self._reader], timeout=tick))[0]:
                if self._admitted:
                    self._watch()
                elif monotonic() - connected_at > limits.start_seconds:
                    self.hang_up(Refusal(f"No call began in {limits.start_seconds:g} s.", "idle"))
            error = None if self._reader.cancelled() else self._reader.exception()
            if error:
                self._fail(error)
            await self._end(not error and not self._reader.cancelled() and self._reader.result())
            return self._refusal
        finally:
            self._board.connected.discard(self)

    async def start(self, names: Sequence[object], tracks: Sequence[str], own: CallOptions) -> None:
        """Admit the call, whose client has shown its token. A preset beats its `own` options."""
        self.names = tuple(dict.fromkeys(map(checked_id, names)))
        self._board.check_room(len(tracks))
        self._admitted = True
        self._board.running.append(self)
        self._board.working.add(self._transport)
        metrics.CALLS.labels(self.protocol).inc()
        for name in tracks:
            self.track(name)
        try:
            await self.update(own | self._board.take_preset(self.names))
        finally:
            self.publish("start", **self.describe())

    def track(self, name: str) -> Track:
        if name not in self.tracks:
            revise = partial(self._board.reviser.revise, f"{self.protocol} {self.names[0]}")
            self.tracks[name] = track = Track(
                name, self._open, self._board.scheduler.wake, self._report, revise
            )
            self._board.load.book(track)
            self._heard[track] = 0.0, monotonic()
        return self.tracks[name]

    def describe(self) -> dict[str, Any]:
        return {
            "call": self.names[0],
            "aliases": self.names[1:],
            "protocol": self.protocol,
            "tracks": list(self.tracks),
            "graph": self.edition.name,
        }

    async def update(self, newer: CallOptions) -> None:
        """New hotwords apply from the audio so far. Any other change ends the utterance."""
        catalogue = self._board.catalogue
        async with self._updating:
            options = self.options | newer
            catalogue.check(options)
            same_graph = self.seconds and options.graph == self.options.graph
            edition = self.edition if same_graph else catalogue.edition(options.graph)
            bias = await catalogue.bias(options.hotwords, edition)
            same_stream = options == self.options.model_copy(update={"hotwords": options.hotwords})
            for track in self.tracks.values():
                if not same_stream:
                    track.cut()
                elif options.hotwords != self.options.hotwords:
                    track.set_hotwords(bias)
            self.options, self.edition, self._bias = options, edition, bias

    @property
    def seconds(self) -> float:
        return max((track.seconds for track in self.tracks.values()), default=0.0)

    def publish(self, type: str, track: Track | None = None, **members: Any) -> bool:
        """Send out an event of one track or of the whole call, and tell whether any took it."""
        time = round(track.seconds if track else self.seconds, 4)
        event = {"type": type, "call": self.names[0], "track": track and track.name, "time": time}
        return self._board.outlets.publish(self.names, event | members)

    def skip(self, problem: str) -> None:
        """Report a bad message and go on, as a telephony stack would not connect again."""
        self._bad_messages += 1
        if self._bad_messages > self.limits.max_bad_messages:
            raise Refusal(f"Over {self.limits.max_bad_messages} bad messages. The last: {problem}")
        metrics.BAD_MESSAGES.inc()
        self.publish("error", message=f"A message was skipped. {problem}")

    def hang_up(self, refusal: Refusal) -> None:
        if self._reader.cancel():
            self._refusal = self._refusal or refusal

    def _open(self, format: AudioFormat) -> Stream:
        options = self.options
        return self.edition.recognizer.stream(
            self._bias,
            options.script,
            options.digits,
            sample_rate=format.rate,
            encoding=format.encoding,
            config=StreamConfig(pause=options.pause, alternatives=options.alternatives),
            drafts=True,
        )

    def _report(self, track: Track, event: Event | BaseException) -> None:
        if isinstance(event, BaseException):
            self._fail(event)
            return
        if self._reply:
            self._reply(event)
        if isinstance(event, Partial) and not self._board.outlets.listeners(self.names, "partial"):
            return
        taken = self.publish(track=track, **event.to_json())
        if isinstance(event, Final):
            self._finals += 1
            metrics.FINALS.inc()
            if not taken and not self._reply:
                self._unheard += 1
                metrics.UNHEARD.inc()

    def _fail(self, error: BaseException) -> None:
        self._refusal = self._refusal or explained(error)
        self._reader.cancel()

    def _watch(self) -> None:
        """End the utterance of a track whose audio has stopped, and a call in which all has."""
        now = monotonic()
        for track, (seconds, since) in self._heard.items():
            if track.seconds > seconds or track.is_busy:
                metrics.AUDIO.inc(track.seconds - seconds)
                self._heard[track] = track.seconds, now
            elif not self._reply and now - since > self.limits.stall_seconds:
                track.cut()
        if now - max(since for _, since in self._heard.values()) > self.limits.idle_seconds:
            self.hang_up(Refusal(f"No audio came for {self.limits.idle_seconds:g} s.", "idle"))

    async def _end(self, in_order: bool) -> None:
        for track in self.tracks.values():
            track.cut()
        for track in self.tracks.values():
            await track.settle()
            self._board.load.release(track)
            metrics.AUDIO.inc(track.seconds - self._heard[track][0])
        refusal = self._refusal
        reason = refusal.reason if refusal else "done" if in_order else "dropped"
        if self._admitted:
            self._board.running.remove(self)
            self._board.working.discard(self._transport)
            metrics.CALLS.labels(self.protocol).dec()
            metrics.ENDED.labels(self.protocol, reason).inc()
        elif refusal:
            metrics.REFUSED.labels(reason).inc()
        if not self.names:
            return
        message = {"message": str(refusal)} if refusal else {}
        self.publish("end", None, reason=reason, finals=self._finals, **message)
        logger.info("%s %s: %s after %.1f s.", self.protocol, self.names[0], reason, self.seconds)
        if self._unheard:
            logger.warning(
                "%d of its finals went nowhere. Subscribe at /events, or serve with --jsonl.",
                self._unheard,
            )
