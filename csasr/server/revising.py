"""The second pass of live calls, on a thread of its own, so that no first pass waits for it."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from time import monotonic

from csasr.recognizer.live.events import Draft, Revision
from csasr.server import metrics
from csasr.server.config import Limits
from csasr.server.load import Load
from csasr.server.refusal import fault

logger = logging.getLogger(__name__)


class Reviser:
    """It takes one draft at a time. One that it fails on, or is late for, stays as it is."""

    def __init__(self, load: Load, limits: Limits) -> None:
        self._load, self._limits = load, limits
        self._thread = ThreadPoolExecutor(1, "second-pass")
        # Only one track that is ahead of the clock may be in the queue of the live ones.
        self._ahead = asyncio.Lock()
        self._closed: asyncio.Future[Revision | None] = asyncio.get_running_loop().create_future()

    async def revise(self, call: str, draft: Draft, since: float | None) -> Revision | None:
        """Return what the pass makes of a draft, or log why there is nothing.

        Args:
            since: When a live track's draft was made. None for a track that is ahead of the clock.
        """
        limits, ahead = self._limits, since is None
        patience = max(limits.max_pass_seconds, limits.idle_seconds if ahead else 0)
        since = monotonic() if since is None else since
        job = asyncio.create_task(self._queued(draft, since + patience / 2, ahead))
        left = since + patience - monotonic()
        await asyncio.wait([job, self._closed], timeout=left, return_when=asyncio.FIRST_COMPLETED)
        error = None if job.cancel() else job.exception()
        if job.done() and not error and job.result():
            metrics.SECOND_PASSES.labels("done").inc()
            return job.result()
        metrics.SECOND_PASSES.labels("failed" if error else "late").inc()
        cause = f"failed with {fault(error)}" if error else "is too far behind."
        logger.warning("%s gets a first-pass final, as the second pass %s", call, cause)
        return None

    def close_in(self, seconds: float) -> None:
        """Give up all drafts that are not revised by then."""
        asyncio.get_running_loop().call_later(seconds, self._closed.set_result, None)

    async def _queued(self, draft: Draft, begin_by: float, ahead: bool) -> Revision | None:
        """Were the oldest draft always begun, an overloaded pass would end each just too late."""
        async with self._ahead if ahead else nullcontext():
            if (patience := begin_by - monotonic()) <= 0 or self._closed.done():
                return None
            job = self._thread.submit(self._timed, draft)
            outcome = asyncio.wrap_future(job)
            try:
                await asyncio.wait([outcome], timeout=patience)
                return None if job.cancel() else await outcome
            finally:
                outcome.cancel()

    def _timed(self, draft: Draft) -> Revision:
        began, revision = monotonic(), draft.revise()
        self._load.record_pass(monotonic() - began, draft.time - draft.start)
        return revision
