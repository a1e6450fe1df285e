"""The model with its named graphs, and hotwords made ready for it, all off the event loop."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from time import thread_time

from csasr.errors import CsasrError
from csasr.graph.graph import Graph
from csasr.hotwords.bias import Bias
from csasr.lattice.rescorer import Rescorer
from csasr.recognizer.graphs import open_graph
from csasr.recognizer.recognizer import Recognizer
from csasr.runtime.named_models import open_model
from csasr.server import metrics
from csasr.server.config import ServerConfig
from csasr.server.meter import Meter
from csasr.server.options import CallOptions
from csasr.server.refusal import Refusal
from csasr.server.warm_up import warm_graph
from csasr.text.hotwords import read_hotwords

logger = logging.getLogger(__name__)

# Compiling holds the interpreter lock. After a burst of so many seconds, it gets this share.
_COMPILE_BURST, _COMPILE_SHARE = 2.0, 0.25


@dataclass(frozen=True)
class Edition:
    """A named graph as it was loaded. A call keeps its edition through reloads."""

    name: str
    number: int
    graph: Graph
    recognizer: Recognizer
    own_bias: Bias | None


class Catalogue:
    def __init__(self, config: ServerConfig, threads: int, rescorer: Rescorer | None) -> None:
        self._folders, self._limits = config.graphs, config.limits
        self.model = open_model(config.model)
        self.own_hotwords = read_hotwords(config.hotwords) if config.hotwords else None
        graphs = {name: open_graph(self.model, folder) for name, folder in self._folders.items()}
        # With one worker, a lone call on a model that re-encodes gets every core.
        default = next(iter(graphs.values()))
        first = Recognizer.load(
            config.model,
            default,
            rescorer=rescorer,
            threads=threads,
            workers=1,
            wait=False,
            live=True,
        )
        self._editions = {
            name: self._edition(name, 1, graph, first.with_graph(graph) if at else first)
            for at, (name, graph) in enumerate(graphs.items())
        }
        self._reloading, self._compiling = asyncio.Lock(), asyncio.Lock()
        self._compile_time = Meter(_COMPILE_SHARE)

    @property
    def names(self) -> list[str]:
        return list(self._editions)

    def edition(self, name: str | None = None) -> Edition:
        """Return the latest of a graph, by default of the first."""
        if name and name not in self._editions:
            raise Refusal(f"There is no such graph. The graphs are: {', '.join(self._editions)}.")
        return self._editions[name or self.names[0]]

    async def reload(self, name: str) -> None:
        """Read a graph's folder again. If that fails, the old graph stays."""
        self.edition(name)
        async with self._reloading:
            try:
                self._editions[name] = await asyncio.to_thread(self._next, self._editions[name])
            except (CsasrError, OSError) as error:
                metrics.RELOADS.labels(name, "failed").inc()
                logger.error("The graph '%s' stays as it was: %s", name, error)
                raise Refusal(f"The graph stays as it was: {error}", "failed") from None
        metrics.RELOADS.labels(name, "done").inc()
        logger.info("Reloaded the graph '%s'.", name)

    def check(self, options: CallOptions) -> None:
        self.edition(options.graph)
        if len(options.hotwords or ()) > self._limits.max_hotwords:
            raise Refusal(f"Give at most {self._limits.max_hotwords} hotwords.", "too_large")

    async def bias(self, hotwords: Sequence[str] | None, edition: Edition) -> Bias | None:
        """Compile a client's list, or without one, return the server's own."""
        if not hotwords:
            return edition.own_bias if hotwords is None else None
        async with self._compiling:
            await asyncio.sleep((self._compile_time.add() - _COMPILE_BURST) / _COMPILE_SHARE)
            return await asyncio.to_thread(self._compile, hotwords, edition.recognizer)

    def _compile(self, hotwords: Sequence[str], recognizer: Recognizer) -> Bias | None:
        began = thread_time()
        try:
            return recognizer.compile_hotwords(list(hotwords))
        finally:
            self._compile_time.add(thread_time() - began)

    def _next(self, old: Edition) -> Edition:
        graph = open_graph(self.model, self._folders[old.name])
        return self._edition(old.name, old.number + 1, graph, old.recognizer.with_graph(graph))

    def _edition(self, name: str, number: int, graph: Graph, recognizer: Recognizer) -> Edition:
        warm_graph(recognizer)
        own_bias = recognizer.compile_hotwords(self.own_hotwords)
        return Edition(name, number, graph, recognizer, own_bias)
