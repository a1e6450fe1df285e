"""Which tracks are advanced next, and together, on the worker threads."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import monotonic
from typing import NamedTuple

from csasr.recognizer.live.batch import advance
from csasr.recognizer.live.events import Event
from csasr.recognizer.live.stream import Stream
from csasr.server import metrics
from csasr.server.load import GATHER_SECONDS, Load
from csasr.server.track import Track

_MAX_BATCH, _MAX_BATCH_BESIDE_LIVE = 32, 4


class _Waiting(NamedTuple):
    track: Track
    since: float


class Scheduler:
    """Live tracks are served in turn. Those ahead of the clock get the time that they leave.

    A model that streams natively is run on batches. Any other gets one track a round, and makes
    previews only while the load allows.
    """

    def __init__(self, load: Load, workers: int, native: bool) -> None:
        self._load, self._native, self._free = load, native, workers
        self._pool = ThreadPoolExecutor(workers, "decoder")
        self._live: deque[_Waiting] = deque()
        self._ahead: deque[_Waiting] = deque()
        self._live_turn = self._ahead_turn = 0.0  # When each queue's next round may start.
        self._ahead_rounds = 0
        self._timer: asyncio.TimerHandle | None = None

    def wake(self, track: Track) -> None:
        queue = self._ahead if track.ahead else self._live
        queue.append(_Waiting(track, monotonic()))
        if len(queue) == 1 or not self._native:
            asyncio.get_running_loop().call_soon(self._dispatch)

    def close(self) -> None:
        self._free = -len(self._load)
        self._pool.shutdown(wait=False)

    def _dispatch(self) -> None:
        if self._timer:
            self._timer.cancel()
        while self._free > 0:
            now, turns = monotonic(), []
            if self._ahead:
                spare = self._load.spare()
                if spare is None:  # Those that were queued as live have since run ahead.
                    self._ahead += self._live
                    self._live.clear()
                if spare is None or (
                    now >= self._ahead_turn and self._ahead_rounds < max(1, spare - 1)
                ):
                    self._start(self._ahead, _MAX_BATCH_BESIDE_LIVE if spare else _MAX_BATCH)
                    continue
                turns.append(self._ahead_turn)
            if self._live:
                if now >= self._live_turn or len(self._live) >= _MAX_BATCH:
                    self._live_turn = now + GATHER_SECONDS * self._native
                    self._start(self._live, _MAX_BATCH)
                    continue
                turns.append(self._live_turn)
            if later := [turn - now for turn in turns if turn > now]:
                self._timer = asyncio.get_running_loop().call_later(min(later), self._dispatch)
            return

    def _start(self, queue: deque[_Waiting], size: int) -> None:
        batch = [queue.popleft() for _ in range(min(len(queue), size) if self._native else 1)]
        previews = self._native or self._load.affords_preview(batch[0].track)
        streams = [track.stream for track, _ in batch]
        ahead = queue is self._ahead
        self._free -= 1
        self._ahead_rounds += ahead
        round = asyncio.get_running_loop().run_in_executor(self._pool, _timed, streams, previews)
        round.add_done_callback(partial(self._finish, batch, previews and not self._native, ahead))

    def _finish(
        self,
        batch: list[_Waiting],
        preview: bool,
        ahead: bool,
        round: "asyncio.Future[tuple[list[list[Event]], float]]",
    ) -> None:
        self._free += 1
        self._ahead_rounds -= ahead
        error = round.exception()
        results, seconds = ([[] for _ in batch], 0.0) if error else round.result()
        now = monotonic()
        metrics.WORK.inc(seconds)
        if ahead and (spare := self._load.spare()):
            self._ahead_turn = now + seconds * (1 / spare - 1)
        for (track, since), events in zip(batch, results, strict=True):
            if events and not ahead:
                metrics.LATENCY.observe(now - since)
            self._load.record(track, events, seconds, len(batch), preview)
            track.advanced(events, error or track.stream.error)
        self._dispatch()


def _timed(streams: list[Stream], previews: bool) -> tuple[list[list[Event]], float]:
    began = monotonic()
    return advance(streams, previews), monotonic() - began
