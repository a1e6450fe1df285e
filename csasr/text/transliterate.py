"""Hindi words from Latin letters to Devanagari and back.

The commonest words come from a list. The rest are spelt by a graphone model, which leans towards
words that it knows to exist. Words go in and come out as the normaliser leaves them. The
functions that take many words are ten times faster for each than those that take one.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from heapq import nlargest

from csasr.text.graphones import GraphoneModel, Prefixes
from csasr.text.model_files import Array, load_model
from csasr.text.number_words import HINDI, HINDI_SCALES
from csasr.text.scripts import DEVANAGARI, LATIN, script_of, split_scripts
from csasr.text.word_lists import word_list

MAX_LETTERS = 60
"""A longer string is no word, and is left as it is."""

# The nats that a spelling gains for being a known word, and for each Zipf unit of its frequency.
_KNOWN, _PER_ZIPF = 2.0, 1.0
_ENGLISH_PER_ZIPF = 1.0
# What a common word loses for each romanisation of it that is more usual than the one at hand.
_PER_RANK = 1.0
_MOST_OPTIONS, _OPTION_NATS = 3, 5.0
_ELONGATED = re.compile(r"(.)\1{2,}")

Options = dict[str, float]
"""A word's likely spellings, the usual one first, each with the nats that it is behind."""

# A word alone takes ten times as long as in a batch, so a batch's words are kept for asking singly.
_LAST_BATCH: dict[str, Options] = {}


class Vocabulary:
    """Devanagari words to prefer, each with the nats that it gains."""

    def __init__(self, bonuses: Mapping[str, float]) -> None:
        self.bonuses = bonuses
        self.prefixes = Prefixes([word for word in bonuses if len(word) <= MAX_LETTERS])


class Transliterator:
    """The trained model: graphones, and the Zipf frequencies of Hindi and English words."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.graphones = GraphoneModel(arrays)
        self._arrays = arrays

    def to_devanagari(self, words: Sequence[str], own: Vocabulary | None = None) -> list[Options]:
        """Return the likeliest spellings, with the bonuses of `own` on top of the model's."""
        letters = [_ELONGATED.sub(r"\1\1", word.replace("'", "")) for word in words]
        found = self.graphones.spellings(letters, "latin")
        vocabularies = [self._hindi, own] if own else [self._hindi]
        for vocabulary in vocabularies:
            among = self.graphones.spellings(letters, "latin", 16, vocabulary.prefixes)
            for scores, more in zip(found, among, strict=True):
                for spelt in filter(vocabulary.bonuses.__contains__, more):
                    scores[spelt] = max(more[spelt], scores.get(spelt, -math.inf))
        for vocabulary in vocabularies:
            for scores in found:
                for spelt in filter(vocabulary.bonuses.__contains__, scores):
                    scores[spelt] += vocabulary.bonuses[spelt]
        return [_options(scores or {word: 0}) for word, scores in zip(words, found, strict=True)]

    def to_latin(self, words: Sequence[str]) -> list[str]:
        """Return the likeliest spellings: for a loan, the English word's own."""
        spellings = []
        for word, scores in zip(words, self.graphones.spellings(words, "devanagari"), strict=True):
            for spelt in scores:
                # A short spelling is often English by chance: शेर is `sher`, not `share`.
                trust = min(max(len(spelt) - 4, 0) / 3, 1)
                scores[spelt] += _ENGLISH_PER_ZIPF * self._english.get(spelt, 0) * trust
            spellings.append(max(scores, key=scores.__getitem__, default=word))
        return spellings

    @cached_property
    def _hindi(self) -> Vocabulary:
        return Vocabulary({w: _KNOWN + _PER_ZIPF * zipf for w, zipf in self._zipfs("hi").items()})

    @cached_property
    def _english(self) -> dict[str, float]:
        return self._zipfs("en")

    def _zipfs(self, lang: str) -> dict[str, float]:
        words, zipfs = bytes(self._arrays[lang]).decode().split(), self._arrays[f"{lang}_zipf"]
        return dict(zip(words, zipfs.tolist(), strict=True))


def _options(scores: Mapping[str, float]) -> Options:
    best = nlargest(_MOST_OPTIONS, scores, key=scores.__getitem__)
    options: Options = {}
    for spelt in best:
        if (behind := scores[best[0]] - scores[spelt]) < _OPTION_NATS:
            options.setdefault("".join(split_scripts(spelt)), behind)
    return options


@cache
def common_words() -> dict[str, list[str]]:
    """Return the commonest Hindi words and the numbers, each with its romanisations, best first."""
    words: dict[str, list[str]] = {}
    for row in [*word_list("common_hindi"), *HINDI, *HINDI_SCALES.values()]:
        if latin := [spelling for spelling in row if spelling.isascii()]:
            words.setdefault(row[0], latin)
    return words


@cache
def _common_meanings() -> dict[str, dict[str, int]]:
    """Return each romanisation's words, likeliest first, with its rank among each one's."""
    ranked = sorted(
        (rank, place, latin, word)
        for place, (word, spellings) in enumerate(common_words().items())
        for rank, latin in enumerate(spellings)
    )
    meanings: dict[str, dict[str, int]] = {}
    for rank, _, latin, word in ranked:
        meanings.setdefault(latin, {}).setdefault(word, rank)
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
    return next(iter(devanagari_options([word], own)[0]))


def devanagari_options(words: Sequence[str], own: Vocabulary | None = None) -> list[Options]:
    """Return for each word what `to_devanagari` does, and the other spellings that it may mean."""
    words = [word.lower() for word in words]
    known = {} if own else _LAST_BATCH
    found = {word: known.get(word) or _common_options(word, own) for word in words}
    rare = [w for w in found if not found[w] and script_of(w) == LATIN and len(w) <= MAX_LETTERS]
    if rare:
        found.update(zip(rare, shipped_transliterator().to_devanagari(rare, own), strict=True))
    if not own and len(rare) > 1:
        _LAST_BATCH.clear()
        _LAST_BATCH.update(found)
    return [found[word] or {word: 0.0} for word in words]


def _common_options(word: str, own: Vocabulary | None) -> Options:
    ranks = _common_meanings().get(word, {})
    preferred = [
        meaning for meaning in ranks if own and ranks[meaning] < 2 and meaning in own.bonuses
    ]
    lowest = min(ranks.values(), default=0)
    return {meaning: _PER_RANK * (ranks[meaning] - lowest) for meaning in [*preferred, *ranks]}


@lru_cache(maxsize=1 << 17)
def to_latin(word: str) -> str:
    """Return a Devanagari word as people type it in Latin letters, and any other word as it is.

    >>> to_latin("नहीं"), to_latin("अकाउंट")
    ('nahi', 'account')
    """
    return all_to_latin([word])[0]


def all_to_latin(words: Sequence[str]) -> list[str]:
    """Return `to_latin` of each word."""
    native = (word for word in words if script_of(word) == DEVANAGARI and len(word) <= MAX_LETTERS)
    plain = {word: "".join(split_scripts(word)) for word in native}
    found = {word: common_words()[word][0] for word in plain.values() if word in common_words()}
    if rare := list(dict.fromkeys(word for word in plain.values() if word not in found)):
        found.update(zip(rare, shipped_transliterator().to_latin(rare), strict=True))
    return [found[plain[word]] if word in plain else word for word in words]
