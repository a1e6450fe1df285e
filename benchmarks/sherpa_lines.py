"""Phone lines that play utterances back to back, in 20 ms packets, to us or to sherpa-onnx."""

import time
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import sherpa_onnx

from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.files import read_lines
from csasr.recognizer.live.batch import advance
from csasr.recognizer.live.events import Final
from csasr.recognizer.recognizer import Recognizer

PACKET = 160
TICK = PACKET / SAMPLE_RATE
# The silence that we add at the end of a stream. sherpa-onnx leaves that to its caller.
TAIL = 2400


@dataclass(slots=True)
class Call:
    utterance: int
    stream: Any
    sent: int = 0
    ended: bool = False
    ready_since: float | None = None
    texts: list[str] = field(default_factory=list)


class Ours:
    batch = 32

    def __init__(self, recognizer: Recognizer, waves: Sequence[Samples]) -> None:
        self.open = recognizer.stream
        pcm = [np.rint(32768 * wave).clip(-32768, 32767).astype("<i2") for wave in waves]
        self.packets = [[packet.tobytes() for packet in _packets(wave)] for wave in pcm]

    def feed(self, stream: Any, packet: bytes, is_last: bool) -> None:
        stream.feed(packet)
        if is_last:
            stream.feed_end()

    def is_ready(self, stream: Any) -> bool:
        return stream.ready

    def advance(self, calls: list[Call]) -> None:
        for call, events in zip(calls, advance([call.stream for call in calls]), strict=True):
            if call.stream.error:
                raise call.stream.error
            call.texts += [event.transcript.text for event in events if isinstance(event, Final)]


class Sherpa:
    batch = 16

    def __init__(self, network: Path, waves: Sequence[Samples], tail: int, **options: Any) -> None:
        folder = network.parent
        self._recognizer = sherpa_onnx.OnlineRecognizer.from_zipformer2_ctc(
            str(folder / "tokens.txt"),
            str(network),
            num_threads=1,
            sample_rate=SAMPLE_RATE,
            ctc_graph=str(folder / "HLG.fst"),
            **options,
        ).recognizer
        self.open, self.is_ready = self._recognizer.create_stream, self._recognizer.is_ready
        self._words = [line.rpartition(" ")[0] for line in read_lines(folder / "words.txt")]
        # It reads these faster than NumPy's arrays.
        self.packets = [[array("f", packet) for packet in _packets(wave)] for wave in waves]
        self._tail = [0.0] * tail

    def feed(self, stream: Any, packet: Sequence[float], is_last: bool) -> None:
        stream.accept_waveform(SAMPLE_RATE, packet)
        if is_last:
            stream.accept_waveform(SAMPLE_RATE, self._tail)
            stream.input_finished()

    def advance(self, calls: list[Call]) -> None:
        self._recognizer.decode_streams([call.stream for call in calls])
        for call in calls:
            labels = self._recognizer.get_result(call.stream).words
            call.texts = [self._words[label] for label in labels]


class Lines:
    """Each line's next utterance is a new stream. Lines start at times spread over `spread` ticks.

    Attributes:
        texts: The first result for each utterance.
        latencies: For each step of a stream, when the packet that it needed was due, and the
            seconds from then to its result.
    """

    def __init__(self, side: Ours | Sherpa, lines: int, spread: int) -> None:
        self._side, self._spread = side, spread
        self._calls: list[Call | None] = [None] * lines
        self._utterances = (number % len(side.packets) for number in count())
        self._queue: list[Call] = []
        self.ticks, self.seconds = 0, 0.0
        self.texts: dict[int, str] = {}
        self.latencies: list[tuple[float, float]] = []

    def run_unpaced(self, is_done: Callable[["Lines"], bool]) -> None:
        while not is_done(self):
            self._tick()
            while self._queue:
                self._advance(time.perf_counter)

    def run_paced(self, seconds: float) -> None:
        started = time.perf_counter()

        def clock() -> float:
            return time.perf_counter() - started

        while clock() < seconds:
            while self.ticks * TICK <= clock():
                self._tick()
            if self._queue:
                self._advance(clock)
            else:
                time.sleep(max(0, self.ticks * TICK - clock()))
        self.latencies += [(call.ready_since, clock() - call.ready_since) for call in self._queue]

    def _tick(self) -> None:
        side, due = self._side, self.ticks * TICK
        self.ticks += 1
        started = min(len(self._calls), len(self._calls) * self.ticks // self._spread)
        for line, call in enumerate(self._calls[:started]):
            if call is None or call.ended:
                call = self._calls[line] = Call(next(self._utterances), side.open())
            packets = side.packets[call.utterance]
            call.sent += 1
            call.ended = call.sent == len(packets)
            side.feed(call.stream, packets[call.sent - 1], call.ended)
            if call.ready_since is None and side.is_ready(call.stream):
                call.ready_since = due
                self._queue.append(call)
        self.seconds += started * TICK

    def _advance(self, clock: Callable[[], float]) -> None:
        side = self._side
        calls, self._queue = self._queue[: side.batch], self._queue[side.batch :]
        side.advance(calls)
        now = clock()
        for call in calls:
            self.latencies.append((call.ready_since, now - call.ready_since))
            if side.is_ready(call.stream):
                # The end of a stream takes several steps, each counted from the one before.
                call.ready_since = now if call.ended else call.ready_since
                self._queue.append(call)
            else:
                call.ready_since = None
                if call.ended:
                    self.texts.setdefault(call.utterance, " ".join(call.texts))


def _packets(wave: np.ndarray) -> np.ndarray:
    return np.pad(wave, (0, -len(wave) % PACKET)).reshape(-1, PACKET)
