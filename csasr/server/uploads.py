"""The server's side of the process that transcribes uploads. It starts with the first upload."""

import asyncio
import logging
import pickle
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from csasr.server import upload_worker
from csasr.server.catalogue import Catalogue
from csasr.server.config import Limits
from csasr.server.options import CallOptions
from csasr.server.refusal import Refusal
from csasr.server.upload_worker import LENGTH_BYTES, Heard, Job, RescorerLoader

logger = logging.getLogger(__name__)

_DIED = "The process for uploads died, perhaps for lack of memory. The next upload starts another."


class _Worker:
    def __init__(self, nice: int) -> None:
        self.editions: dict[str, int] = {}
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        # The priority is lowered before anything slow is imported.
        code = (
            f"import os, sys; os.nice({nice}); sys.path[:] = sys.argv[1:]; "
            f"from {upload_worker.__name__} import main; main({theirs.fileno()})"
        )
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", code, *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )

    async def run(self, job: Job) -> Heard | str:
        await asyncio.get_running_loop().sock_sendall(self._socket, pickle.dumps(job))
        length = int.from_bytes(await self._read(LENGTH_BYTES), "big")
        return pickle.loads(await self._read(length))

    def kill(self) -> None:
        self.process.kill()
        self._socket.close()

    async def _read(self, count: int) -> bytearray:
        data, loop = bytearray(), asyncio.get_running_loop()
        while len(data) < count:
            if not (more := await loop.sock_recv(self._socket, count - len(data))):
                raise ConnectionResetError
            data += more
        return data


class Uploads:
    """`count` is of those that are being received, wait, or are being transcribed."""

    def __init__(
        self,
        catalogue: Catalogue,
        threads: int,
        limits: Limits,
        load_rescorer: RescorerLoader | None,
    ) -> None:
        self._catalogue, self._threads, self._limits = catalogue, threads, limits
        self._load_rescorer = load_rescorer
        self._worker: _Worker | None = None
        self._turn = asyncio.Lock()
        self.count = 0

    @contextmanager
    def slot(self) -> Iterator[None]:
        if self.count >= self._limits.max_uploads:
            raise Refusal(f"{self.count} uploads are under way. Try again later.", "busy")
        self.count += 1
        try:
            yield
        finally:
            self.count -= 1

    async def transcribe(self, path: Path, options: CallOptions) -> Heard:
        """Wait for the worker and use it. Cancelling this stops the work."""
        catalogue = self._catalogue
        catalogue.check(options)
        async with self._turn:
            if not self._worker or self._worker.process.poll() is not None:
                self.close()
                self._worker = _Worker(self._limits.upload_nice)
            edition, sent = catalogue.edition(options.graph), self._worker.editions
            job = Job(
                path,
                catalogue.model.path,
                self._threads,
                self._load_rescorer,
                edition.name,
                None if sent.get(edition.name) == edition.number else edition.graph,
                catalogue.own_hotwords if options.hotwords is None else options.hotwords or None,
                options.script,
                options.digits,
                self._limits.max_upload_seconds,
            )
            try:
                outcome = await self._worker.run(job)
            except asyncio.CancelledError:
                self.close()
                raise
            except OSError:
                self.close()
                logger.error(_DIED)
                raise Refusal(_DIED, "failed") from None
            sent[edition.name] = edition.number
        if isinstance(outcome, str):
            raise Refusal(outcome)
        return outcome

    def close(self) -> None:
        if self._worker:
            self._worker.kill()
            self._worker = None
