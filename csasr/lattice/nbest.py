"""The best distinct word sequences of a lattice, as a list or as a lattice of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import heappop, heappush
from itertools import islice

import numpy as np

from csasr.errors import CsasrError
from csasr.graph.scales import Scales
from csasr.lattice.lattice import NO_WORD, Lattice
from csasr.lattice.paths import Floats, Indices, scores_to_end
from csasr.results import Transcript

MAX_PATHS = 10_000
# Many sequences of pieces may spell one text.
_TRIES_PER_TEXT = 20


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A word sequence by its best path.

    Attributes:
        total: The path's score at the scales that it was drawn with.
        path: The indices of its arcs in `lattice`.
    """

    text: str
    total: float
    path: Indices = field(repr=False)
    lattice: Lattice = field(repr=False)

    @cached_property
    def scores(self) -> dict[str, float]:
        """The unscaled scores, by name."""
        return self.lattice.path_scores(self.path)

    @cached_property
    def transcript(self) -> Transcript:
        return self.lattice.transcript(self.path)


def nbest(lattice: Lattice, scales: Scales | None = None, n: int = 100) -> list[Hypothesis]:
    """Return the `n` best word sequences, best first, or all if there are fewer."""
    if not 1 <= n <= MAX_PATHS:
        raise CsasrError(f"An n-best list holds from 1 to {MAX_PATHS:,} hypotheses, not {n}.")
    lattice = replace(lattice, scales=scales or lattice.scales)
    weights, best = lattice.weights(), lattice.best_arcs()
    # Ties must fall as they do in `best_path`.
    paths = {lattice.path_text(best): best}
    for path in islice(_distinct_paths(lattice, weights), _TRIES_PER_TEXT * n):
        if len(paths) == n:
            break
        paths.setdefault(lattice.path_text(path), path)
    return [
        Hypothesis(text, float(weights[path].sum()), path, lattice) for text, path in paths.items()
    ]


def nbest_lattice(hypotheses: Sequence[Hypothesis]) -> Lattice:
    """Return a tree of just these paths of one lattice. Its last arcs end them, in their order."""
    nodes: dict[tuple[int, int], int] = {}
    endings = []
    for hypothesis in hypotheses:
        *inner, last = hypothesis.path.tolist()
        node = 0
        for arc in inner:
            node = nodes.setdefault((node, arc), len(nodes) + 1)
        endings.append((node, last))
    sources, arcs = zip(*nodes, *endings, strict=True)
    tree = hypotheses[0].lattice.take(arcs)
    tree.arcs["src"] = sources
    tree.arcs["dst"] = np.minimum(np.arange(len(arcs)), len(nodes)) + 1
    return tree


def _distinct_paths(lattice: Lattice, weights: Floats) -> Iterator[Indices]:
    """Yield the best path of each word sequence, best first, by A* with exact scores to go.

    A path that reaches a node with the same words as an earlier one did has nothing to add.
    """
    arcs, last = lattice.arcs, lattice.num_nodes - 1
    to_end = scores_to_end(arcs, weights)
    loss = to_end[arcs["src"]] - (weights + to_end[arcs["dst"]])
    order = np.lexsort((loss, arcs["src"]))
    first = arcs["src"][order].searchsorted(np.arange(last + 1)).tolist()
    losses, srcs, dsts, words = (
        column[order].tolist() for column in (loss, arcs["src"], arcs["dst"], arcs["word"])
    )
    prefixes: dict[tuple[int, int], int] = {}
    seen = set()
    steps = [(0, 0)]  # An arc, and the step before it.
    queue = [(0.0, 0, 0, 0)]  # How far behind the best, an arc, and the prefix and step before it.
    while queue:
        behind, arc, prefix, step = heappop(queue)
        while True:
            if arc + 1 < first[srcs[arc] + 1]:
                heappush(queue, (behind - losses[arc] + losses[arc + 1], arc + 1, prefix, step))
            if words[arc] != NO_WORD:
                prefix = prefixes.setdefault((prefix, words[arc]), len(prefixes) + 1)
            if (prefix, dsts[arc]) in seen:
                break
            seen.add((prefix, dsts[arc]))
            steps.append((arc, step))
            step = len(steps) - 1
            if dsts[arc] == last:
                path = []
                while step:
                    arc, step = steps[step]
                    path.append(arc)
                yield order[path[::-1]]
                break
            arc = first[dsts[arc]]
