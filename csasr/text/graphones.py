"""A joint n-gram model of a word's two spellings, and the search for one given the other.

A graphone is a few Latin letters with the Devanagari that they spell, such as `kha`/`ख`. A pair of
spellings is a sequence of graphones (Bisani and Ney's joint-sequence model).

The search takes many words a letter at a time in array operations. That needs no compiler, which
would take longer to start than a text's new words take to spell.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from csasr.text.model_files import Array

Side = Literal["latin", "devanagari"]

_START, _END = 1, 2
_BEAM_NATS = 9.0
_WORDS_AT_ONCE = 500
_BASE = np.uint64(0x9E3779B97F4A7C15)
_SLOT_BITS = 22


class Prefixes:
    """The beginnings of some words, by their hashes. It also holds a few strings by chance."""

    def __init__(self, words: Collection[str]) -> None:
        self._slots = np.zeros(1 << _SLOT_BITS, dtype=bool)
        self._slots[_slot(_prefix_hashes(list(words)))] = True

    def hold(self, hashes: Array) -> Array:
        return self._slots.take(_slot(hashes))


class _Paths(NamedTuple):
    """Partial spellings. Each is an `earlier` one, by its index, and one more `graphone`."""

    word: Array
    state: Array
    score: Array
    hash: Array
    earlier: Array
    graphone: Array

    def take(self, index: Array) -> "_Paths":
        return _Paths._make(column.take(index) for column in self)


class _Direction:
    """The graphones by what they read, and what each one writes."""

    def __init__(self, reads: Array, writes: Array) -> None:
        self.by_reading = np.argsort(reads, kind="stable")
        spans, first, count = np.unique(reads[self.by_reading], True, return_counts=True)
        self.numbers = {span: number for number, span in enumerate(spans.tolist()) if span}
        # The last entry is for letters that no graphone reads.
        self.first, self.count = np.append(first, 0), np.append(count, 0)
        self.longest = max(map(len, self.numbers))
        self.writes = writes.astype(object)
        sizes = np.char.str_len(writes)
        self.shift = _BASE ** sizes.astype(np.uint64)
        self.hash = _prefix_hashes(writes.tolist())[np.arange(len(writes)), sizes]


class GraphoneModel:
    """A back-off n-gram model over graphones, in the arrays of `csasr.lm.ngram.Trie`.

    Args:
        arrays: `latin` and `devanagari` for each graphone (empty for the sentence marks); and for
            each n-gram its `parent`, last `graphone`, `log_prob`, `backoff`, `suffix` and `state`.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        latin, devanagari = arrays["latin"], arrays["devanagari"]
        self._directions = {
            "latin": _Direction(latin, devanagari),
            "devanagari": _Direction(devanagari, latin),
        }
        self._log_prob, self._backoff = (arrays[n].astype(float) for n in ("log_prob", "backoff"))
        self._suffix, self._state = (arrays[n].astype(np.intp) for n in ("suffix", "state"))
        self._count = len(latin)
        self._keys = arrays["parent"].astype(np.intp) * self._count + arrays["graphone"]
        # A table of nodes by the last bits of their keys: 0 for none, and -1 for several.
        slots = self._keys % (1 << _SLOT_BITS)
        self._nodes = np.zeros(1 << _SLOT_BITS, dtype=np.int32)
        self._nodes[slots] = nodes = np.arange(len(slots))
        self._nodes[slots[self._nodes[slots] != nodes]] = -1

    def spellings(
        self, words: Sequence[str], side: Side, width: int = 8, prefixes: Prefixes | None = None
    ) -> list[dict[str, float]]:
        """Return each word's spellings in the other script, with their joint log-probabilities.

        Args:
            side: The script of the words.
            width: How many partial spellings go on from each letter.
            prefixes: If given, only spellings that stay among these.
        """
        blocks = (words[at : at + _WORDS_AT_ONCE] for at in range(0, len(words), _WORDS_AT_ONCE))
        direction = self._directions[side]
        return [own for block in blocks for own in self._search(block, direction, width, prefixes)]

    def _search(
        self, words: Sequence[str], way: _Direction, width: int, prefixes: Prefixes | None
    ) -> list[dict[str, float]]:
        sizes = np.array([len(word) for word in words])
        zeros = np.zeros_like(sizes)
        state = zeros + self._state[1 + _START]
        paths = _Paths(np.arange(len(words)), state, zeros * 0.0, zeros.astype("u8"), zeros, zeros)
        arriving: list[list[_Paths]] = [[paths], *([] for _ in range(sizes.max()))]
        texts = np.array([""], dtype=object)
        found: list[dict[str, float]] = [{} for _ in words]
        for at, parts in enumerate(arriving):
            if not parts:
                continue
            paths = _Paths._make(map(np.concatenate, zip(*parts, strict=True)))
            ended = sizes[paths.word] == at
            if ended.any():
                ends = paths.take(np.flatnonzero(ended))
                closing, _ = self._step(ends.state, np.full_like(ends.state, _END))
                ends = ends._replace(score=ends.score + closing, state=0 * ends.state)
                ends = _best(ends, 4 * width, 2 * _BEAM_NATS)
                spelt = texts[ends.earlier] + way.writes[ends.graphone]
                for word, text, score in zip(ends.word, spelt, ends.score.tolist(), strict=True):
                    found[word][text] = score
                paths = paths.take(np.flatnonzero(~ended))
            paths = _best(paths, width, _BEAM_NATS)
            spelt = texts[paths.earlier] + way.writes[paths.graphone]
            paths = paths._replace(earlier=len(texts) + np.arange(len(spelt)))
            texts = np.concatenate([texts, spelt])
            stops = range(at + 1, min(at + 1 + way.longest, len(arriving)))
            spans = [
                [way.numbers.get(word[at:stop], -1) if stop <= len(word) else -1 for word in words]
                for stop in stops
            ]
            if len(paths.word):
                longer, edges = self._extend(paths, np.array(spans)[:, paths.word], way, prefixes)
                for stop, first, last in zip(stops, edges, edges[1:], strict=False):
                    arriving[stop].append(_Paths._make(column[first:last] for column in longer))
            parts.clear()
        return found

    def _extend(
        self, paths: _Paths, spans: Array, way: _Direction, prefixes: Prefixes | None
    ) -> tuple[_Paths, list[int]]:
        """Add each graphone that reads a path's next letters. `spans` has a row for each length.

        The result is in the order of those rows, and comes with the places where each begins.
        """
        counts = way.count[spans.ravel()]
        cell = np.repeat(np.arange(spans.size), counts)
        offsets = way.first[spans.ravel()] - counts.cumsum() + counts
        graphone = way.by_reading.take(offsets.take(cell) + np.arange(len(cell)))
        source = np.tile(np.arange(len(paths.word)), len(spans)).take(cell)
        hashes = paths.hash.take(source) * way.shift.take(graphone) + way.hash.take(graphone)
        if prefixes:
            kept = np.flatnonzero(prefixes.hold(hashes))
            cell, graphone, source, hashes = (
                a.take(kept) for a in (cell, graphone, source, hashes)
            )
        score, state = self._step(paths.state.take(source), graphone)
        score += paths.score.take(source)
        longer = _Paths(
            paths.word.take(source), state, score, hashes, paths.earlier.take(source), graphone
        )
        return longer, cell.searchsorted(np.arange(len(spans) + 1) * len(paths.word)).tolist()

    def _step(self, states: Array, graphones: Array) -> tuple[Array, Array]:
        """Return each graphone's log-probability in its state, and the next state."""
        scores, matched = np.zeros(len(states)), 1 + graphones
        pending, owed = np.arange(len(states)), scores.copy()
        while len(pending):
            keys = states * self._count + graphones
            nodes = self._nodes.take(keys & (1 << _SLOT_BITS) - 1)
            shared = np.flatnonzero(nodes < 0)
            nodes[shared] = self._keys[:-1].searchsorted(keys.take(shared))
            hit = self._keys.take(nodes) == keys
            hits, misses = np.flatnonzero(hit), np.flatnonzero(~hit)
            done = pending.take(hits)
            scores[done], matched[done] = owed.take(hits), nodes.take(hits)
            pending, graphones, states = (a.take(misses) for a in (pending, graphones, states))
            owed, states = owed.take(misses) + self._backoff.take(states), self._suffix.take(states)
        return scores + self._log_prob.take(matched), self._state.take(matched)


def _best(paths: _Paths, width: int, beam: float) -> _Paths:
    """Keep each word's best few paths, best first, and one of those with a spelling and state."""
    best = np.full(paths.word.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, paths.word, paths.score)
    behind = best.take(paths.word) - paths.score
    near = np.flatnonzero(behind < beam)
    order = np.argsort(paths.word.take(near) * 2 * beam + behind.take(near), kind="stable")
    paths = paths.take(near.take(order))
    keys = paths.hash + (paths.word << 32 | paths.state).astype(np.uint64)
    distinct = np.sort(np.unique(keys, return_index=True)[1])
    words = paths.word.take(distinct)
    return paths.take(distinct[np.arange(len(words)) - words.searchsorted(words) < width])


def _prefix_hashes(words: list[str]) -> Array:
    """Return the hashes of each word's first 0, 1, 2... letters. Past its end they are 0."""
    letters = np.array([*words, " "])[:-1, None].view(np.uint32)
    hashes = np.zeros((len(words), letters.shape[1] + 1), dtype=np.uint64)
    for at, column in enumerate(letters.T):
        hashes[:, at + 1] = (hashes[:, at] + column) * _BASE * (column > 0)
    return hashes


def _slot(hashes: Array) -> Array:
    return (hashes >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)
