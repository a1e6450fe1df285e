"""One `map` for a single process and for a cluster. Dask is imported only if it is used."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

from csasr.cluster.config import ClusterConfig

if TYPE_CHECKING:
    from csasr.cluster.connection import Connection

Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers(AbstractContextManager["Workers"]):
    """A cluster that is started or joined when it is first needed, and left with the block."""

    def __init__(self, config: ClusterConfig | None = None) -> None:
        self._config = config or ClusterConfig()
        self._stack = ExitStack()

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield the results in order, reading only a few tasks ahead.

        A task runs again if its worker dies, so that must do no harm. A lone task is not worth
        starting local processes for.
        """
        tasks = iter(tasks)
        first = list(islice(tasks, 2))
        spread = self._config.scheduler or (self._config.workers > 1 and len(first) > 1)
        run = self._connection.map if spread and first else map
        yield from run(function, chain(first, tasks))

    @property
    def executor(self) -> Executor:
        """What Lhotse's methods take as `executor`."""
        return self._connection.executor

    @cached_property
    def _connection(self) -> "Connection":
        from csasr.cluster.connection import connect

        return self._stack.enter_context(connect(self._config))


IN_PROCESS = Workers()
