"""Graphs that were built before, found again by the content that they were built from."""

import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from csasr.cache import cache_folder, make_room_beside
from csasr.errors import CsasrError
from csasr.graph.graph import Graph
from csasr.text.tokens import TokenTable

logger = logging.getLogger(__name__)

MOST_GRAPHS, MOST_BYTES = 8, 2_000_000_000
_BUILDERS = [Path(__file__).with_name(f"{name}.py") for name in ("build", "lg", "topology")]


def cached_graph(sources: Iterable[Path], tokens: TokenTable, build: Callable[[], Graph]) -> Graph:
    """Return `build()`, which depends only on these files and tokens, from the cache if it can."""
    key = hashlib.sha256(f"{tokens.digest} {tokens.langs}".encode())
    for path in [*sources, *_BUILDERS]:
        key.update(hashlib.sha256(path.read_bytes()).digest())
    folder = cache_folder() / "graphs" / key.hexdigest()[:32]
    with suppress(CsasrError, OSError):
        graph = Graph.load(folder, tokens)
        with suppress(OSError):
            os.utime(folder)
        return graph
    graph = build()
    try:
        _store(graph, folder)
    except (CsasrError, OSError) as error:
        logger.debug("The graph was not cached: %s", error)
    return graph


def _store(graph: Graph, folder: Path) -> None:
    """Move a whole graph into place, and remove those that were used longest ago."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        graph.save(Path(scratch, "graph"))
        shutil.rmtree(folder, ignore_errors=True)
        Path(scratch, "graph").rename(folder)
    make_room_beside(folder, MOST_GRAPHS, MOST_BYTES)
