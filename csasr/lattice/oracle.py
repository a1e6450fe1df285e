"""The path of a lattice that has the fewest errors against a reference, as MER counts them."""

from collections.abc import Iterable, Iterator, Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.graph.openfst import Records
from csasr.lattice.lattice import Lattice
from csasr.lattice.nbest import nbest
from csasr.lattice.paths import Floats, Indices, arc_excess
from csasr.results import Transcript
from csasr.scoring.alignment import DELETED, SUBSTITUTED
from csasr.scoring.cross_script import cross_script_matches
from csasr.scoring.matching import Texts
from csasr.scoring.ragged import Ragged, numbering
from csasr.scoring.words import scored_words
from csasr.text.normalise import UNINTELLIGIBLE
from csasr.text.numbers import find_numbers, readings

_MAX_CELLS = 50_000_000  # Of 16 bytes.
_TIE_BREAK = 1e-7
_PLAIN, _STRICT, _WILD = range(3)
_RIVALS = 100

_Step = tuple[int, int, str, int]
"""A source, a destination, a word and a kind. A `_STRICT` one can only be matched."""
_Ways = dict[int, list[tuple[int, Sequence[str]]]]
"""By where a stretch of the reference ends: its start, and words that count as equal to it."""


def oracle_path(lattice: Lattice, reference: Sequence[str] | str) -> Transcript:
    """Return the words nearest to a reference, which is a text or its normalised words.

    Of a lattice of pieces, only the 100 best texts are tried.
    """
    reference = scored_words(reference) if isinstance(reference, str) else reference
    # Pieces are not words, and a word can change the number before it: the scorer decides there.
    rivals = nbest(lattice, n=_RIVALS) if lattice.of_pieces or find_numbers(reference) else []
    paths = [rival.path for rival in rivals]
    if not lattice.of_pieces:
        texts = [scored_words(rival.text) for rival in rivals]
        other_ways = _other_ways(reference, texts, lattice.langs)
        paths.append(_oracle_arcs(lattice, list(_reference_steps(reference, other_ways))))
    if len(paths) > 1:
        errors = count_errors([reference] * len(paths), map(lattice.path_text, paths))
        return lattice.transcript(paths[errors.argmin()])
    return lattice.transcript(paths[0])


def count_errors(references: Sequence[Sequence[str]], texts: Iterable[str]) -> Indices:
    """Return MER's errors for each text against its reference's normalised words."""
    pairs = Texts.encode(references, list(map(scored_words, texts)))
    edits = pairs.align_across_scripts()
    wrong = np.isin(edits.outcomes, (SUBSTITUTED, DELETED))
    return pairs.refs.count(wrong) + pairs.hyps.count(edits.inserted)


def _oracle_arcs(lattice: Lattice, steps: list[_Step]) -> Indices:
    num_states = steps[-1][1] + 1 if steps else 1
    if lattice.num_nodes * num_states > _MAX_CELLS:
        raise CsasrError(
            f"A lattice of {lattice.num_nodes:,} nodes and a reference of {num_states:,} words "
            "are too large to align. Decode shorter utterances, or prune to a lower density."
        )
    ids = numbering()
    wanted = Ragged.encode([[word for _, _, word, _ in steps]], ids)
    spelled = Ragged.encode([[], *map(scored_words, lattice.words[1:])], ids)
    heard = Ragged(spelled.values, spelled.bounds[[0, -1]])
    equal = np.equal.outer(heard.values, wanted.values)
    equal[tuple(cross_script_matches(heard, wanted, list(ids)).T)] = True
    table = np.array([(src, dst, kind) for src, dst, _, kind in steps], np.int64).reshape(-1, 3)
    ties = _TIE_BREAK * arc_excess(lattice.arcs, lattice.weights())
    return _nearest_path(lattice.arcs, ties, spelled.bounds, equal, table, num_states)


def _reference_steps(reference: Sequence[str], other_ways: _Ways) -> Iterator[_Step]:
    """Yield the reference as an acceptor, by destination. A number may be said in other ways."""
    states, count = [0], 1
    for end, word in enumerate(reference, 1):
        closing = [(states[-1], word, _WILD if word == UNINTELLIGIBLE else _PLAIN)]
        for start, way in other_ways.get(end, ()):
            state = states[start]
            for inner in way[:-1]:
                yield state, count, inner, _STRICT
                state, count = count, count + 1
            closing.append((state, way[-1], _STRICT))
        yield from ((src, count, last, kind) for src, last, kind in closing)
        states.append(count)
        count += 1


def _other_ways(reference: Sequence[str], texts: list[list[str]], langs: Sequence[str]) -> _Ways:
    """Find other words for the reference's numbers: their usual readings, and those in `texts`."""
    ways: _Ways = {}
    wanted = find_numbers(reference)
    for number in wanted:
        texts += [way for lang in langs if lang for way in readings(number.value, lang)]
    said = {(n.value, tuple(text[n.start : n.end])) for text in texts for n in find_numbers(text)}
    for value, way in sorted(said):
        for number in wanted:
            if number.value == value:
                ways.setdefault(number.end, []).append((number.start, way))
    return ways


@numba.njit(cache=True, nogil=True)
def _nearest_path(
    arcs: Records,
    ties: Floats,
    bounds: Indices,
    equal: NDArray[np.bool_],
    steps: Indices,
    num_states: int,
) -> Indices:
    """Align every path with the reference's acceptor at once.

    Word `w` of the lattice is scored as the rows `bounds[w]` up to `bounds[w + 1]` of `equal`.
    """
    num_nodes = arcs[-1]["dst"] + 1
    errors = np.empty((num_nodes, num_states))
    came_by = np.empty((num_nodes, num_states, 2), np.int32)
    row, new_row = np.empty(num_states), np.empty(num_states)
    origin, new_origin = np.empty(num_states, np.int32), np.empty(num_states, np.int32)
    errors[:] = np.inf
    errors[0, 0] = 0
    for k in range(len(steps)):
        if steps[k, 2] != _STRICT:
            errors[0, steps[k, 1]] = errors[0, steps[k, 0]] + (steps[k, 2] == _PLAIN)
    for i in range(len(arcs)):
        src, dst, word = arcs[i]["src"], arcs[i]["dst"], arcs[i]["word"]
        for state in range(num_states):
            row[state], origin[state] = errors[src, state] + ties[i], state
        for token in range(bounds[word], bounds[word + 1]):
            new_row[0], new_origin[0] = row[0] + 1, origin[0]
            for k in range(len(steps)):
                before, after, kind = steps[k, 0], steps[k, 1], steps[k, 2]
                cost = np.inf if kind == _STRICT else 1.0 * (kind == _PLAIN)
                # An insertion, unless a step to this state came before; a match; a deletion.
                if k == 0 or steps[k - 1, 1] != after:
                    new_row[after], new_origin[after] = row[after] + cost, origin[after]
                paired = row[before] + (0.0 if equal[token, k] else cost)
                if paired < new_row[after]:
                    new_row[after], new_origin[after] = paired, origin[before]
                if new_row[before] + cost < new_row[after]:
                    new_row[after], new_origin[after] = new_row[before] + cost, new_origin[before]
            row, new_row, origin, new_origin = new_row, row, new_origin, origin
        for state in range(num_states):
            if row[state] < errors[dst, state]:
                errors[dst, state] = row[state]
                came_by[dst, state, 0], came_by[dst, state, 1] = i, origin[state]

    path = np.empty(num_nodes, np.int64)
    first, node, state = num_nodes, num_nodes - 1, num_states - 1
    while node:
        first -= 1
        path[first], state = came_by[node, state, 0], came_by[node, state, 1]
        node = arcs[path[first]]["src"]
    return path[first:]
