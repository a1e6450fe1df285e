"""What a Latin word's spelling says about its language, before any context."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

import numpy as np

from csasr.text.model_files import Array

NGRAM_BUCKETS = 1 << 16
_ELONGATED = re.compile(r"(.)\1{2,}")


class Evidence(NamedTuple):
    """What is known of one word.

    Attributes:
        english, hindi: Its Zipf frequency (log10 per billion words) in each; 0 if unseen.
        name: 1 for an Indian name, else 0.
        shape: The log-odds of Hindi from its letter n-grams alone.
    """

    english: float
    hindi: float
    name: float
    shape: float
    letters: int

    def features(self) -> list[float]:
        """Return the network's inputs, each within a few units of 0."""
        lead = max(self.hindi, 1.5) - max(self.english, 1.5)
        return [
            self.english / 4,
            self.hindi / 4,
            lead / 2,
            min(max(lead, -1), 1),
            self.name,
            min(max(self.shape, -8), 8) / 4,
            2 / self.letters,
        ]


def word_hash(word: str) -> int:
    return crc32(word.encode())


def letter_ngrams(word: str) -> list[int]:
    """Return the buckets of a word's letter n-grams, up to 5 long, with its edges marked."""
    marked = f"^{word}$".encode()
    spans = ((at, at + size) for size in range(1, 6) for at in range(len(marked) - size + 1))
    return [crc32(marked[start:end]) % NGRAM_BUCKETS for start, end in spans]


class WordEvidence:
    """A hashed lexicon of both languages, and a logistic model of letter n-grams.

    Args:
        arrays: Sorted word `hashes`; their `entries` (English and Hindi Zipf frequencies in tenths,
            and 10 for a name); and `ngram_weights`.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._hashes, self._entries = arrays["hashes"], arrays["entries"]
        self._ngram_weights = arrays["ngram_weights"].astype(np.float32)

    def plain(self, word: str) -> str:
        """Undo an elongation: `sooo` is `so`, and `goood` is `good`."""
        if not _ELONGATED.search(word):
            return word
        forms = _ELONGATED.sub(r"\1", word), _ELONGATED.sub(r"\1\1", word)
        return max(forms, key=lambda form: max(self._entry(form)))

    def of(self, word: str) -> Evidence:
        english, hindi, name = self.listed(word)
        shape = float(self._ngram_weights[letter_ngrams(word)].sum())
        return Evidence(english, hindi, name, shape, len(word))

    def listed(self, word: str) -> list[float]:
        """Return the `english`, `hindi` and `name` of its evidence, which are quick to find."""
        return [tenths / 10 for tenths in self._entry(word)]

    def _entry(self, word: str) -> list[int]:
        key = np.uint32(word_hash(word))
        at = min(int(self._hashes.searchsorted(key)), len(self._hashes) - 1)
        return self._entries[at].tolist() if self._hashes[at] == key else [0, 0, 0]
