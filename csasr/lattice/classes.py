"""Rescoring with an n-gram model whose classes, such as `<name>`, are filled from lists."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from csasr.graph.openfst import Records
from csasr.lattice.lattice import NO_WORD, Lattice
from csasr.lattice.rescore import ARC_COPY
from csasr.lm.classes import EXIT, Classes
from csasr.lm.ngram import EOS, UNK, NgramModel
from csasr.lm.step import step

_State = tuple[int, int]
"""The LM's state, and the state inside a class, or `EXIT` outside any."""


class ClassSplitter:
    """A `Splitter` for `expand`. A member gets a path as its class, beside that as plain words."""

    def __init__(self, lm: NgramModel, classes: Classes) -> None:
        self._lm = lm
        self._step = lru_cache(maxsize=1 << 18)(lambda state, word: step(lm.trie, state, word))
        self._arcs: dict[tuple[int, str], list[tuple[float, int]]] = defaultdict(list)
        self._roots = {}
        first = 0
        for tag, word_class in classes.items():
            for state, arcs in enumerate(word_class.states, first):
                for word, score, dst in arcs:
                    self._arcs[state, word].append((score, dst if dst == EXIT else first + dst))
            first += len(word_class.states)
            self._roots[lm.ids[tag]] = first - 1

    def __call__(self, lattice: Lattice, max_arcs: int) -> Records | None:
        last = lattice.num_nodes - 1
        reached: list[dict[_State, int]] = [{} for _ in range(last + 1)]
        reached[0][self._lm.start, EXIT] = 0
        copies, count = [], 1
        for arc, (src, dst, word) in enumerate(lattice.arcs[["src", "dst", "word"]].tolist()):
            for state, source in reached[src].items():
                if dst == last:
                    ways = [(self._step(state[0], EOS)[0], (0, EXIT))] if state[1] == EXIT else []
                else:
                    ways = (
                        [(0, state)]
                        if word == NO_WORD
                        else [*self._ways(state, lattice.words[word])]
                    )
                for score, after in ways:
                    target = reached[dst].setdefault(after, count)
                    count += target == count
                    copies.append((arc, source, target, score))
            # A lone path must always fit, with all its readings.
            if len(copies) > max_arcs and lattice.num_arcs > last:
                return None
        return _connected(copies, count)

    def _ways(self, state: _State, word: str) -> Iterator[tuple[float, _State]]:
        history, inside = state
        if inside != EXIT:
            yield from (
                (score, (history, dst)) for score, dst in self._arcs.get((inside, word), ())
            )
            return
        score, after = self._step(history, self._lm.ids.get(word, UNK))
        yield score, (after, EXIT)
        for tag, root in self._roots.items():
            for score, dst in self._arcs.get((root, word), ()):
                entry, after = self._step(history, tag)
                yield entry + score, (after, dst)


def _connected(copies: list[tuple[int, int, int, float]], num_nodes: int) -> Records:
    """Leave out the members that were begun and never finished."""
    alive = [False] * (num_nodes - 1) + [True]
    for _, src, dst, _ in reversed(copies):
        alive[src] |= alive[dst]
    table = np.array([copy for copy in copies if alive[copy[2]]], dtype=ARC_COPY)
    numbers = np.cumsum(alive) - 1
    table["src"], table["dst"] = numbers[table["src"]], numbers[table["dst"]]
    return table
