"""Hindi words from Latin letters to Devanagari and back.

The commonest words come from a list. The rest are spelt by a graphone model, which leans towards
words that it knows to exist. Words go in and come out as the normaliser leaves them.
"""

import math
import re
from collections.abc import Mapping
from functools import cache, lru_cache

from csasr.text.graphones import GraphoneModel
from csasr.text.model_files import Array, load_model
from csasr.text.number_words import HINDI, HINDI_SCALES
from csasr.text.scripts import DEVANAGARI, LATIN, script_of, split_scripts
from csasr.text.word_lists import word_list

MAX_LETTERS = 60
"""A longer string is no word, and is left as it is."""

# The nats that a spelling gains for being a known word, and for each Zipf unit of its frequency.
_KNOWN, _PER_ZIPF = 2.0, 1.0
_ENGLISH_PER_ZIPF = 1.0


class Vocabulary:
    """Devanagari words to prefer, each with the nats that it gains."""

    def __init__(self, bonuses: Mapping[str, float]) -> None:
        self.bonuses = bonuses
        self.prefixes = {word[:end] for word in bonuses for end in range(1, len(word) + 1)}


class Transliterator:
    """The trained model: graphones, and the Zipf frequencies of Hindi and English words."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.graphones = GraphoneModel(arrays)
        hindi, self._english = (
            dict(zip(bytes(arrays[lang]).decode().split(), zipfs.tolist(), strict=True))
            for lang, zipfs in [("hi", arrays["hi_zipf"]), ("en", arrays["en_zipf"])]
        )
        self._hindi = Vocabulary({word: _KNOWN + _PER_ZIPF * zipf for word, zipf in hindi.items()})

    def to_devanagari(self, word: str, own: Vocabulary | None = None) -> str:
        """Return the likeliest spelling, with the bonuses of `own` on top of the model's."""
        letters = re.sub(r"(.)\1{2,}", r"\1\1", word.replace("'", ""))
        scores = self.graphones.spellings(letters, "latin")
        for vocabulary in filter(None, [self._hindi, own]):
            found = self.graphones.spellings(letters, "latin", 16, vocabulary.prefixes)
            for spelt in found.keys() & vocabulary.bonuses.keys():
                scores[spelt] = max(found[spelt], scores.get(spelt, -math.inf))
        for vocabulary in filter(None, [self._hindi, own]):
            scores = {w: score + vocabulary.bonuses.get(w, 0) for w, score in scores.items()}
        return "".join(split_scripts(max(scores, key=scores.__getitem__, default=word)))

    def to_latin(self, word: str) -> str:
        """Return the likeliest spelling: for a loan, the English word's own."""
        scores = self.graphones.spellings(word, "devanagari")
        for spelt in scores:
            # A short spelling is often English by chance: शेर is `sher`, not `share`.
            trust = min(max(len(spelt) - 4, 0) / 3, 1)
            scores[spelt] += _ENGLISH_PER_ZIPF * self._english.get(spelt, 0) * trust
        return max(scores, key=scores.__getitem__, default=word)


@cache
def common_words() -> dict[str, list[str]]:
    """Return the commonest Hindi words and the numbers, each with its romanisations, best first."""
    words: dict[str, list[str]] = {}
    for row in [*word_list("common_hindi"), *HINDI, *HINDI_SCALES.values()]:
        if latin := [spelling for spelling in row if spelling.isascii()]:
            words.setdefault(row[0], latin)
    return words


@cache
def _common_meanings() -> dict[str, list[str]]:
    """Return each romanisation's likeliest word, then the others for which it is a usual one."""
    ranked = sorted(
        (rank, place, latin, word)
        for place, (word, spellings) in enumerate(common_words().items())
        for rank, latin in enumerate(spellings)
    )
    meanings: dict[str, list[str]] = {}
    for rank, _, latin, word in ranked:
        if rank < 2 or latin not in meanings:
            meanings.setdefault(latin, []).append(word)
    return meanings


def is_common_word(latin: str) -> bool:
    """Tell whether this is a way to write one of `common_words`."""
    return latin in _common_meanings()


@cache
def shipped_transliterator() -> Transliterator:
    """Return the package's own model, which is read on first use."""
    return Transliterator(load_model("transliterator"))


@lru_cache(maxsize=1 << 17)
def to_devanagari(word: str, own: Vocabulary | None = None) -> str:
    """Return a Latin word in Devanagari, and any other word as it is.

    Args:
        own: Words to prefer where one fits, such as a corpus's.

    >>> to_devanagari("nahi"), to_devanagari("bhugtan")
    ('नहीं', 'भुगतान')
    """
    word = word.lower()
    if script_of(word) != LATIN or len(word) > MAX_LETTERS:
        return word
    if meanings := _common_meanings().get(word):
        return next((w for w in meanings if own and w in own.bonuses), meanings[0])
    return shipped_transliterator().to_devanagari(word, own)


@lru_cache(maxsize=1 << 17)
def to_latin(word: str) -> str:
    """Return a Devanagari word as people type it in Latin letters, and any other word as it is.

    >>> to_latin("नहीं"), to_latin("अकाउंट")
    ('nahi', 'account')
    """
    if script_of(word) != DEVANAGARI or len(word) > MAX_LETTERS:
        return word
    word = "".join(split_scripts(word))
    spellings = common_words().get(word)
    return spellings[0] if spellings else shipped_transliterator().to_latin(word)
