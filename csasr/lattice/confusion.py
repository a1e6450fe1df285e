"""Confusion networks, and the words with the fewest expected errors (Xu et al. 2011)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numba
import numpy as np

from csasr.graph.openfst import Records
from csasr.graph.scales import Scales
from csasr.lattice.lattice import NO_WORD, Lattice
from csasr.lattice.paths import Floats, Indices, arc_excess
from csasr.lattice.pieces import join_pieces
from csasr.results import Transcript, Word

_SECTION_WORDS = 100
_BAND = 24  # Slots, or 12 words: how far from its best place in the pivot a node may align.
_NEGLIGIBLE = 1e-6
_MAX_ROUNDS = 10
# A word should rather take an empty slot than none, at the same cost.
_UNPLACED = 1e-5
_PAIRED, _INSERTED, _DELETED = range(3)


def confusion_network(lattice: Lattice, scales: Scales | None = None) -> list[list[Word]]:
    """Return slots in time order, each with its rival words by falling posterior.

    A word's `conf` is its posterior, and those of a slot sum to 1. The word "" is no word.
    """
    network = []
    for section in _sections(lattice, scales):
        for rivals, posteriors in _slots(section):
            slot = list(section.words_of(rivals, posteriors).words)
            if (rest := 1 - float(posteriors.sum())) > _NEGLIGIBLE:
                slot.append(replace(slot[0], word="", lang="", conf=rest))
            network.append(sorted(slot, key=lambda word: -word.conf))
    return network


def mbr_path(lattice: Lattice, scales: Scales | None = None) -> Transcript:
    """Return each slot's likeliest word, with a calibrated confidence. It need not be one path."""
    words: list[Word] = []
    for section in _sections(lattice, scales):
        winners = [rivals[0] for rivals, own in _slots(section) if own[0] >= 1 - own.sum()]
        for word in section.transcript(np.array(winners, dtype=np.int64)).words:
            start = max(word.start, words[-1].end if words else 0.0)
            words.append(replace(word, start=start, end=max(start, word.end)))
    return join_pieces(words) if lattice.of_pieces else Transcript(tuple(words))


def _sections(lattice: Lattice, scales: Scales | None) -> Iterator[Lattice]:
    """Cut a long lattice at the best path's surest nodes, as tables grow with length squared."""
    lattice = replace(lattice, scales=scales or lattice.scales, of_pieces=False)
    path = lattice.best_arcs()
    if len(path) < 2 * _SECTION_WORDS:
        yield lattice
        return
    arcs = lattice.arcs
    nodes = arcs["dst"][path[:-1]]
    windows = np.array_split(nodes, len(path) // _SECTION_WORDS)
    through = np.bincount(arcs["dst"], lattice.posteriors())
    cuts = [0, *(window[through[window].argmax()] for window in windows), lattice.num_nodes - 1]
    for first, last in pairwise(cuts):
        inside = np.arange(*arcs["dst"].searchsorted([first + 1, last + 1]))
        section = lattice.take(inside)
        bypass = section.arcs["src"] < first
        section.arcs["src"] = np.maximum(section.arcs["src"] - first, 0)
        section.arcs["dst"] -= first
        excess = arc_excess(section.arcs, section.weights() - 1e12 * bypass)
        yield section.keep(excess < 1e11)


def _slots(lattice: Lattice) -> Iterator[tuple[Indices, Floats]]:
    """Yield each slot's words, as an arc for each, and their falling posteriors.

    All paths are aligned with a hypothesis, whose words give way to likelier ones until none does.
    """
    arcs, posteriors = lattice.arcs, lattice.posteriors()
    through = np.bincount(arcs["dst"], posteriors)[arcs["dst"]]
    shares = np.divide(posteriors, through, out=np.zeros(len(arcs)), where=through > 0)
    winners = arcs["word"][lattice.best_arcs()]
    for _ in range(_MAX_ROUNDS):
        words = winners[winners != NO_WORD]
        pivot = np.zeros(2 * len(words) + 1, dtype=np.int64)
        pivot[1::2] = words
        mass, examples = _align(arcs, shares, pivot, len(lattice.words), _BAND)
        mass[:, NO_WORD] = 1 - mass[:, NO_WORD + 1 :].sum(axis=1)
        winners = mass.argmax(axis=1)
        if (mass.max(axis=1) <= mass[np.arange(len(pivot)), pivot]).all():
            break
    for row, own_arcs in zip(mass, examples, strict=True):
        rivals = np.flatnonzero(row[NO_WORD + 1 :] > _NEGLIGIBLE) + 1
        if len(rivals):
            rivals = rivals[np.argsort(-row[rivals], kind="stable")]
            yield own_arcs[rivals], row[rivals].clip(max=1)


@numba.njit(cache=True, nogil=True)
def _align(
    arcs: Records, shares: Floats, pivot: Indices, num_words: int, band: int
) -> tuple[Floats, Indices]:
    """Return each word's posterior in each slot of the pivot, and the arc that gave most of it.

    `shares` are the arcs' probabilities given their destinations.
    """
    size, num_nodes = len(pivot) + 1, arcs[-1]["dst"] + 1
    # The expected edit distance between the paths to a node and the pivot's first slots.
    errors = np.empty((num_nodes, size))
    errors[:], errors[0, 0] = np.inf, 0
    for q in range(1, size):
        errors[0, q] = errors[0, q - 1] + (pivot[q - 1] != NO_WORD)
    moves = np.zeros((len(arcs), size), dtype=np.int8)
    low, high = np.zeros(num_nodes, np.int64), np.full(num_nodes, size)
    for i in range(len(arcs)):
        src, dst, word = arcs[i]["src"], arcs[i]["dst"], arcs[i]["word"]
        if i == 0 or dst != arcs[i - 1]["dst"]:
            low[dst], high[dst] = _window(arcs[i:], shares[i:], errors, low, high, band)
            errors[dst, low[dst] : high[dst]] = 0
        insertion, best = (1 + _UNPLACED) * (word != NO_WORD), np.inf
        for q in range(low[src], high[dst]):
            deleted = best + (pivot[q - 1] != NO_WORD)
            best, moves[i, q] = errors[src, q] + insertion, _INSERTED
            if q and errors[src, q - 1] + (word != pivot[q - 1]) <= best:
                best, moves[i, q] = errors[src, q - 1] + (word != pivot[q - 1]), _PAIRED
            if deleted < best:
                best, moves[i, q] = deleted, _DELETED
            errors[dst, q] += shares[i] * best

    flow = np.zeros(errors.shape)
    flow[-1, -1] = 1
    mass, most = np.zeros((len(pivot), num_words)), np.zeros((len(pivot), num_words))
    examples = np.zeros((len(pivot), num_words), dtype=np.int64)
    for i in range(len(arcs) - 1, -1, -1):
        src, dst, word = arcs[i]["src"], arcs[i]["dst"], arcs[i]["word"]
        carried = 0.0
        for q in range(high[dst] - 1, low[src] - 1, -1):
            carried += shares[i] * flow[dst, q]
            if moves[i, q] == _PAIRED:
                mass[q - 1, word] += carried
                if carried > most[q - 1, word]:
                    most[q - 1, word], examples[q - 1, word] = carried, i
            if moves[i, q] != _DELETED:
                flow[src, q - (moves[i, q] == _PAIRED)] += carried
                carried = 0.0
    return mass, examples


@numba.njit(cache=True, nogil=True)
def _window(
    arcs: Records, shares: Floats, errors: Floats, low: Indices, high: Indices, band: int
) -> tuple[int, int]:
    """Return the slots for the first arc's destination: around its likeliest source's best."""
    dst, likeliest, first = arcs[0]["dst"], 0, 0
    for i in range(len(arcs)):
        if arcs[i]["dst"] != dst:
            break
        first = max(first, low[arcs[i]["src"]])  # Every arc must reach all of them.
        if shares[i] > shares[likeliest]:
            likeliest = i
    src, size = arcs[likeliest]["src"], errors.shape[1]
    centre = low[src] + errors[src, low[src] : high[src]].argmin()
    stop = size if dst == len(errors) - 1 else min(size, max(first, centre) + band + 3)
    return max(first, centre - band), stop
