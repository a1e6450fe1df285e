"""Dask: starting or joining a cluster, and sending it tasks."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dask
from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError
from distributed.protocol.pickle import dumps, loads

from csasr.cluster.config import ClusterConfig
from csasr.cluster.sharing import require_shared
from csasr.cluster.workers import Result, Task
from csasr.cores import keep_freed_memory, use_one_core
from csasr.errors import InterruptionError

logger = logging.getLogger(__name__)

# Tasks under way for each worker: enough that a slow one at the head leaves nobody idle.
_AHEAD = 8
_SETTINGS = {
    # Nobody looks at a local cluster's profile or web pages.
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Its own measurements would take a twelfth of a core.
    "distributed.admin.system-monitor.disk": False,
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.tick.cycle": "10s",
    "distributed.scheduler.active-memory-manager.start": False,
    # Dask would warn of every import of torch and every compilation by Numba.
    "distributed.admin.tick.limit": "1h",
}
_ONE_TASK_AT_A_TIME = threading.Lock()


class Connection:
    def __init__(self, client: Client) -> None:
        self._client = client

    @property
    def executor(self) -> Executor:
        return self._client.get_executor(pure=False)

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        folder = Path.cwd()
        pending: deque[Future[Result]] = deque()
        try:
            for number, task in enumerate(tasks):
                if number % 100 == 0:  # Workers come and go.
                    ahead = _AHEAD * max(1, len(self._client.nthreads()))
                # As bytes, which the scheduler need not unpickle, search and pickle again.
                call = dumps(partial(function, task))
                pending.append(self._client.submit(_run_task, folder, call, pure=False))
                while len(pending) >= ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except KilledWorker as error:
            raise InterruptionError(
                f"{error.allowed_failures + 1} workers died on one batch, perhaps for want of "
                "memory. Use fewer or larger workers."
            ) from error
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise InterruptionError("The Dask scheduler has gone. Start it again.") from error


@contextmanager
def connect(config: ClusterConfig) -> Iterator[Connection]:
    # Faults come back as exceptions, and Dask logs errors even when it closes in good order.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        if config.scheduler:
            client = stack.enter_context(_join(config.scheduler))
        else:
            stack.enter_context(dask.config.set(_SETTINGS))
            cluster = stack.enter_context(_start(config.workers))
            client = stack.enter_context(Client(cluster, set_as_default=False))
        if count := len(client.nthreads()):
            logger.info("Using %d Dask workers", count)
        else:
            logger.warning("Waiting for workers. Start them: dask worker %s", config.scheduler)
        yield Connection(client)


def _join(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InterruptionError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, or start one."
        ) from error


def _start(workers: int) -> LocalCluster:
    """A scheduler runs the code of whoever reaches it, so keys keep this machine's other users out.

    Dask cannot spill a model or a graph, so under a memory limit it would only pause for good.
    """
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=0,
        host="127.0.0.1",
        security=True,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


def _run_task(folder: Path, call: bytes) -> Any:
    """Relative paths, and a corpus's commands, must mean on a worker what they do to the user."""
    with _ONE_TASK_AT_A_TIME:
        require_shared(folder)
        os.chdir(folder)
        use_one_core()
        keep_freed_memory()
        return loads(call)()
