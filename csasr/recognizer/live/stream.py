"""The public face of one live channel."""

from collections.abc import Callable

from csasr.audio.packets import Packet
from csasr.errors import CsasrError
from csasr.hotwords.bias import Bias, Hotwords
from csasr.recognizer.live.batch import advance
from csasr.recognizer.live.channel import Channel
from csasr.recognizer.live.events import Event


class Stream:
    """`Recognizer.stream` makes one. Use `push`, `flush` and `finish`, which return events.

    To batch many calls, use the three `feed` methods, which only queue, and then `batch.advance`.
    One thread may feed a stream and set its hotwords while another advances it.
    """

    def __init__(self, channel: Channel, compile: Callable[[Hotwords | None], Bias | None]) -> None:
        self.channel, self._packets, self._compile = channel, channel.packets, compile

    def push(self, packet: Packet) -> list[Event]:
        """Take audio of any length, even half a sample."""
        self.feed(packet)
        return self._catch_up()

    def flush(self) -> list[Event]:
        """End the open utterance now. The call goes on."""
        self.feed_flush()
        return self._catch_up()

    def finish(self) -> list[Event]:
        """End the call. Its last word is in the last final."""
        self.feed_end()
        return self._catch_up()

    def set_hotwords(self, hotwords: Hotwords | None) -> None:
        """Listen for this list, in place of the last, in all audio that is fed from now on."""
        self.channel.new_hotwords.append((self.seconds, self._compile(hotwords)))

    def feed(self, packet: Packet) -> None:
        if self._packets.is_closed:
            raise CsasrError("This stream has been finished. Open a new one.")
        self._packets.put(packet)

    def feed_flush(self) -> None:
        self._packets.mark()

    def feed_end(self) -> None:
        self._packets.mark(last=True)

    @property
    def seconds(self) -> float:
        """All that was fed."""
        return self._packets.seconds

    @property
    def backlog(self) -> float:
        """The seconds that were fed and not yet heard."""
        return self.channel.backlog

    @property
    def ready(self) -> bool:
        """Whether `advance` has work to do."""
        return not self.channel.ended and self._packets.may_fill(self.channel.missing)

    @property
    def ended(self) -> bool:
        """Whether its end has been heard, or it has failed."""
        return self.channel.ended

    @property
    def error(self) -> Exception | None:
        """What made it fail in `advance`."""
        return self.channel.error

    def _catch_up(self) -> list[Event]:
        events = []
        while self.ready:
            events += advance([self])[0]
        if self.error:
            raise self.error
        return events
