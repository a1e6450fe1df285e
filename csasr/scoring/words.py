"""The words of a text that are scored, and which of a recogniser's raw words each comes from."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain

from csasr.text.normalise import normalise
from csasr.text.scripts import NUMERIC, script_of

_DROPPED_G = re.compile(r"(?<!\S)([a-z]{2,}in')(?!\w)", re.IGNORECASE)
_OPENING_QUOTE = re.compile(r"(?<!\w)['‘]\w")
# A bracket may open a tag of several tokens, and an apostrophe may close a quotation.
_NEEDS_CONTEXT = re.compile(r"[\[<{(*]|(?i:in')")


def scored_words(text: str) -> list[str]:
    """Normalise a text, but keep `mornin'` apart from `mornin`, as LibriSpeech's results do."""
    words = list(map(_lone_word, text.split()))
    if "" not in words:
        return words
    if "'" not in text or _OPENING_QUOTE.search(text):
        return normalise(text)
    parts = enumerate(_DROPPED_G.split(text))
    return [word for i, part in parts for word in ([part.lower()] if i % 2 else normalise(part))]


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


@lru_cache(maxsize=1 << 18)
def _lone_word(token: str) -> str:
    """Return the one word that a token gives in any sentence, or "". A number may join a unit."""
    words = [] if _NEEDS_CONTEXT.search(token) else normalise(token)
    return words[0] if len(words) == 1 and script_of(words[0]) != NUMERIC else ""


@lru_cache(maxsize=1 << 17)
def _words_of(piece: str) -> tuple[str, ...]:
    return tuple(scored_words(piece))
