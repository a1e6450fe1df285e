"""A live channel's packets, as they come off the wire, to 8 kHz samples."""

import io
from collections import deque
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import Any, Literal, get_args

import av
import numpy as np
import soundfile
from numpy.typing import NDArray

from csasr.audio.reading import MAX_PEAK, SAMPLE_RATE, Samples
from csasr.errors import CsasrError

Encoding = Literal["pcm16", "mulaw", "alaw"]
Packet = bytes | bytearray | memoryview | NDArray[np.floating[Any]] | NDArray[np.int16]
"""Mono audio: bytes in the stream's encoding, floats in [-1, 1], or 16-bit integers."""

MIN_RATE, MAX_RATE = 8000, 192_000


class PacketQueue:
    """One thread may `put` and `mark` while another takes. All the work falls to the taker.

    Attributes:
        at_mark: Whether a mark stops `fill` from reading further.
        is_closed: Whether the last mark has been put.
    """

    def __init__(self, sample_rate: float = SAMPLE_RATE, encoding: Encoding = "pcm16") -> None:
        if encoding not in get_args(Encoding):
            known = ", ".join(get_args(Encoding))
            raise CsasrError(f"Unknown encoding '{encoding}'. The encodings are: {known}.")
        if not MIN_RATE <= sample_rate <= MAX_RATE:
            raise CsasrError(f"The rate must be {MIN_RATE} to {MAX_RATE} Hz, not {sample_rate}.")
        self.at_mark = self.is_closed = False
        self._rate, self._encoding = round(sample_rate), encoding
        self._width = 2 if encoding == "pcm16" else 1
        self._packets: deque[bytes | Samples | None] = deque()
        # Counters in bytes. Each has one writer.
        self._put = self._read = self._marks_put = self._marks_passed = 0
        self._half_sample = b""
        self._samples: Samples = np.empty(0, np.float32)
        self._resampler: av.AudioResampler | None = None

    @property
    def seconds(self) -> float:
        """All that was put."""
        return self._put / self._width / self._rate

    @property
    def is_drained(self) -> bool:
        """Whether the last mark has been passed."""
        return self.is_closed and self._marks_passed == self._marks_put

    def put(self, packet: Packet) -> None:
        if isinstance(packet, bytes | bytearray | memoryview):
            self._packets.append(data := bytes(packet))
            self._put += len(data)
        else:
            self._packets.append(samples := _checked(packet))
            self._put += len(samples) * self._width

    def mark(self, last: bool = False) -> None:
        """Keep what was put apart from what follows, if anything does."""
        if not self.is_closed:
            # In this order, a taker never mistakes an earlier mark for the last.
            self._marks_put += 1
            self.is_closed = last
            self._packets.append(None)

    def may_fill(self, count: int) -> bool:
        """Tell, cheaply, whether `fill` has enough to read, or a mark to reach."""
        unread = max(0, self._put - self._read + len(self._half_sample)) // self._width
        at_hand = len(self._samples) + unread * SAMPLE_RATE // self._rate
        return at_hand >= count or self._marks_put > self._marks_passed

    def fill(self, count: int) -> bool:
        """Read packets if need be, and tell whether `count` samples are now there to take."""
        if len(self._samples) < count:
            packets = []
            while self._packets and not self.at_mark:
                packet = self._packets.popleft()
                self.at_mark = packet is None
                packets += [] if packet is None else [packet]
            decoded = (self._decode(own) for _, own in groupby(packets, type))
            self._samples = np.concatenate([self._samples, *self._resample(decoded)])
        return len(self._samples) >= count

    def take(self, count: int) -> Samples:
        """Return up to `count` samples. Taking more than there are passes the mark after them."""
        taken, self._samples = self._samples[:count], self._samples[count:]
        if self.at_mark and len(taken) < count:
            self.at_mark = False
            self._marks_passed += 1
        return taken

    def _decode(self, packets: Iterable[Any]) -> Samples:
        """Join packets that are all bytes or all samples."""
        parts = list(packets)
        if not isinstance(parts[0], bytes):
            self._read += self._width * sum(map(len, parts))
            return np.concatenate(parts)
        self._read += sum(map(len, parts))
        data = b"".join([self._half_sample, *parts])
        if self._encoding != "pcm16":
            return _g711_levels(self._encoding).take(np.frombuffer(data, np.uint8))
        self._half_sample = data[len(data) // 2 * 2 :]
        return np.frombuffer(data, "<i2", len(data) // 2) * np.float32(1 / 32768)

    def _resample(self, blocks: Iterable[Samples]) -> list[Samples]:
        if self._rate == SAMPLE_RATE:
            return list(blocks)
        # FFmpeg's resampler holds back 2 ms. soxr, which reads files, holds back over 100.
        self._resampler = self._resampler or av.AudioResampler("flt", "mono", SAMPLE_RATE)
        frames = []
        for block in filter(len, blocks):
            frame = av.AudioFrame.from_ndarray(block[None], "flt", "mono")
            frame.sample_rate = self._rate
            frames += self._resampler.resample(frame)
        return [frame.to_ndarray()[0].astype(np.float32, copy=False) for frame in frames]


def _checked(packet: object) -> Samples:
    """Return a copy, as a sound card's callback reuses its buffer."""
    if not isinstance(packet, np.ndarray) or packet.shape[1:] not in ((), (1,)) or not packet.ndim:
        raise CsasrError(
            "A packet must be bytes, or an array of one channel's samples. "
            "Give each channel a stream of its own."
        )
    if packet.dtype == np.int16:
        return packet.ravel() * np.float32(1 / 32768)
    if packet.dtype.kind != "f" or not np.abs(packet).max(initial=0) <= MAX_PEAK:
        raise CsasrError("Samples must be finite floats in [-1, 1], or of the type int16.")
    return packet.ravel().astype(np.float32)


@cache
def _g711_levels(encoding: str) -> Samples:
    subtype = {"mulaw": "ULAW", "alaw": "ALAW"}[encoding]
    codes = io.BytesIO(bytes(range(256)))
    return soundfile.read(
        codes, dtype="float32", samplerate=SAMPLE_RATE, channels=1, subtype=subtype, format="RAW"
    )[0]
