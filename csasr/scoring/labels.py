"""Carry the languages and times of a recogniser's words over to their normalised form."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain

from csasr.text.normalise import normalise


def word_sources(pieces: Sequence[str], words: Sequence[str]) -> list[range]:
    """Return, for each normalised word of a text, the range of raw pieces that it comes from.

    A piece may give no word (`[noise]`) or several (`credit-card`), and several may give one
    (`Rs.`, `500`). Where the pieces say something else, the nearest ones stand in.
    """
    parts = list(map(_words_of, pieces))
    found = list(chain.from_iterable(parts))
    sources = [range(i, i + 1) for i, part in enumerate(parts) for _ in part]
    if found == list(words):
        return sources
    if not found:
        return [range(len(pieces))] * len(words)
    ranges = []
    for _, low, high, start, end in SequenceMatcher(None, found, words).get_opcodes():
        for k in range(end - start):
            first = min(low + k * (high - low) // (end - start), len(found) - 1)
            last = max(low + (k + 1) * (high - low) // (end - start) - 1, first)
            ranges.append(range(sources[first].start, sources[last].stop))
    return ranges


@lru_cache(maxsize=1 << 17)
def _words_of(piece: str) -> tuple[str, ...]:
    return tuple(normalise(piece))
