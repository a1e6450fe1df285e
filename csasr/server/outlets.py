"""Where events go: to subscribers' queues and to a file of JSON lines. Neither ever blocks."""

import asyncio
import logging
import os
import sys
import threading
from collections import deque
from collections.abc import Collection, Mapping
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import orjson

from csasr.errors import CsasrError
from csasr.server import metrics
from csasr.server.refusal import Refusal

logger = logging.getLogger(__name__)

# A subscriber with this share of its queue filled gets no partials until it catches up.
_PARTIALS_SHARE = 1 / 8


class Subscription:
    """The events of some calls, or of all, that a subscriber has yet to be sent.

    Attributes:
        ending: Once set, nothing more is queued, and the subscriber is told why.
    """

    def __init__(self, calls: Collection[str], types: Collection[str], max_bytes: int) -> None:
        self.calls, self.types = frozenset(calls), frozenset(types)
        self.ending: Refusal | None = None
        self._queue: deque[bytes] = deque()
        self._bytes, self._max_bytes = 0, max_bytes
        self._changed = asyncio.Event()

    def put(self, line: bytes, type: str) -> None:
        if type == "partial" and self._bytes > _PARTIALS_SHARE * self._max_bytes:
            return
        if self._bytes + len(line) > self._max_bytes:
            metrics.SLOW_SUBSCRIBERS.inc()
            logger.warning("A subscriber reads too slowly, and is cut off.")
            self.end(Refusal("You read too slowly, and miss all events from here on.", "busy"))
            return
        self._queue.append(line)
        self._bytes += len(line)
        self._changed.set()

    @property
    def is_behind(self) -> bool:
        """Whether it has been cut off, or has events waiting."""
        return bool(self._queue) or (self.ending is not None and self.ending.reason == "busy")

    def end(self, ending: Refusal) -> None:
        self.ending = self.ending or ending
        self._changed.set()

    async def get(self) -> bytes:
        """Return the next event, or after the last, raise the ending."""
        while not self._queue:
            if self.ending:
                raise self.ending
            self._changed.clear()
            await self._changed.wait()
        self._bytes -= len(self._queue[0])
        return self._queue.popleft()


class JsonLines:
    """Appends to a file that only its owner can read, or for `-`, writes to standard output.

    Attributes:
        failing: Whether the latest line was lost, to a full disk or a reader that is too slow.
    """

    def __init__(self, path: Path, max_bytes: int) -> None:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        try:
            self._fd = sys.stdout.fileno() if path == Path("-") else os.open(path, flags, 0o600)
        except OSError as error:
            raise CsasrError(f"{path}: cannot be written: {error.strerror}.") from error
        self._path, self._max_bytes = path, max_bytes
        self.failing, self.lost = False, 0
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._put = self._taken = 0  # Bytes. Each is counted by one thread.
        threading.Thread(target=self._write, name="jsonl", daemon=True).start()

    @property
    def pending(self) -> int:
        return self._put - self._taken

    def put(self, line: bytes) -> None:
        if self.pending + len(line) > self._max_bytes:
            self._lose("it takes lines too slowly")
        else:
            self._put += len(line)
            self._queue.put(line)

    def _write(self) -> None:
        is_torn = False  # Whether the file ends in part of a line.
        while line := self._queue.get():
            try:
                rest = b"\n" * is_torn + line + b"\n"
                while rest:
                    count = os.write(self._fd, rest)
                    is_torn, rest = not rest[:count].endswith(b"\n"), rest[count:]
                self.failing = False
            except OSError as error:
                self._lose(str(error.strerror))
            self._taken += len(line)

    def _lose(self, cause: str) -> None:
        if not self.failing:
            logger.error("%s: events are being lost: %s.", self._path, cause)
        self.failing = True
        self.lost += 1
        metrics.LOST_LINES.inc()


class Outlets:
    def __init__(self, lines: JsonLines | None) -> None:
        self.lines = lines
        self.subscriptions: set[Subscription] = set()

    def listeners(self, names: Collection[str], type: str) -> list[Subscription]:
        return [
            one
            for one in self.subscriptions
            if type in one.types
            and not one.ending
            and not (one.calls and one.calls.isdisjoint(names))
        ]

    def publish(self, names: Collection[str], event: Mapping[str, Any]) -> bool:
        """Send out an event of a call that goes by these names, and tell whether any took it."""
        line, type = orjson.dumps(event), event["type"]
        listeners = self.listeners(names, type)
        for listener in listeners:
            listener.put(line, type)
        if self.lines and type != "partial":
            self.lines.put(line)
        return bool(listeners or self.lines)
