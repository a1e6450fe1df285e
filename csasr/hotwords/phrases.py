"""From a hotword as it is written to the ways in which it may be said."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from csasr.hotwords.latin import as_english, as_indian, as_letters
from csasr.hotwords.sounds import letter_sounds, undoubled
from csasr.text.hotwords import Hotword, spoken_parts
from csasr.text.loanwords import english_in_devanagari
from csasr.text.scripts import DEVANAGARI, NUMERIC, SCRIPT_LANGUAGES, script_of
from csasr.text.speller import Speller
from csasr.text.tagged_word import TaggedWord
from csasr.text.transliterate import all_to_latin, devanagari_options
from csasr.text.written_numbers import readings as number_readings

# Every list is read by rules. One with no more different words than the first of these also gets
# the pronouncing dictionary, and up to the second, the trained transliterator. Both are far slower.
_SHORT_LIST, _MEDIUM_LIST = 100, 1000

_MOST_READINGS = 12
_NUMBER_READINGS = 3
# Nats, for a reading that is seldom the one that is said.
_SELDOM = 1.5
_LATIN_WORD = re.compile("[a-z']+")
_SURE_ACRONYM = re.compile("[^aeiouy]+")
# A shorter word is too often another word in the other script: `to`, `par`.
_SHORTEST_TRANSLITERATED = 4

Options = dict[str, float]
"""Strings of sounds, each with its cost in nats."""


class Phrase(NamedTuple):
    """A hotword that is ready for any graph.

    Attributes:
        words: As they are printed.
        forms: For each word, how a vocabulary may spell it.
        readings: Strings of sounds, with a space between words, each with its cost in nats.
    """

    words: list[str]
    weight: float
    forms: list[list[str]]
    readings: Options


def read_aloud(hotwords: Sequence[Hotword], speller: Speller) -> list[Phrase]:
    texts = (text for hotword in hotwords for text in (hotword.phrase, *hotword.pronunciations))
    reader = _Reader({token for text in texts for token in text.split()}, speller)
    phrases = []
    for phrase, weight, pronunciations in hotwords:
        words = [word for word in phrase.split() if reader.parts[word]]
        readings = reader.readings(words)
        for said in pronunciations:
            readings = readings | reader.readings(said.split())
        phrases.append(Phrase(words, weight, list(map(reader.forms, words)), readings))
    return phrases


class _Reader:
    """Reads the tokens that it was made with, which are stretches of text without spaces."""

    def __init__(self, tokens: Iterable[str], speller: Speller) -> None:
        self._speller = speller
        self.parts = {token: spoken_parts(token) for token in tokens}
        words = {word for parts in self.parts.values() for word in parts}
        self._is_short = len(words) <= _SHORT_LIST
        self._numbers = {
            word: [
                reading
                for lang in dict.fromkeys([*speller.tokens.languages, "en"])
                for reading in number_readings(word, lang)[:_NUMBER_READINGS]
            ]
            for word in words
            if not word.isalpha() and script_of(word) == NUMERIC
        }
        number_words = {word for own in self._numbers.values() for r in own for word in r}
        latin = list(filter(_LATIN_WORD.fullmatch, words | number_words))
        self._by_rule = dict(
            zip(latin, zip(as_indian(latin), as_english(latin), strict=True), strict=True)
        )
        is_long = len(words) > _MEDIUM_LIST
        self._respellings = _in_other_script(() if is_long else words, self._is_short)
        self._respellings |= _in_other_script(number_words, True)
        self._options: dict[str, Options] = {}

    def readings(self, tokens: Sequence[str]) -> Options:
        return _in_turn([self._token_options(token) for token in tokens if self.parts[token]], " ")

    def forms(self, token: str) -> list[str]:
        word, *others = self.parts[token]
        if others:
            return []
        forms = [word]
        if len(word) >= _SHORTEST_TRANSLITERATED:
            forms.append(self._speller.spelling.rows.get(word, word))
            respellings = self._respellings.get(word, {})
            forms += [own for own in respellings if respellings[own] == min(respellings.values())]
        return list(dict.fromkeys(forms))

    def _token_options(self, token: str) -> Options:
        parts = []
        for word in self.parts[token]:
            options = self._word_options(word)
            if word in self._by_rule:
                if _SURE_ACRONYM.fullmatch(word) or (token.isupper() and len(word) <= 5):
                    options = options | {as_letters(word): 0.0}
                elif len(word) <= 3:
                    options = {as_letters(word): _SELDOM} | options
            parts.append(options)
        return _in_turn(parts, "")

    def _word_options(self, word: str) -> Options:
        if word not in self._options:
            if word in self._numbers:
                options: Options = {}
                for said in self._numbers[word]:
                    best = _in_turn([self._sounds(part) for part in said], "")
                    options |= dict(list(best.items())[:2])
            else:
                options = self._sounds(word)
            self._options[word] = options
        return self._options[word]

    def _sounds(self, word: str) -> Options:
        if word in self._by_rule:
            indian, english = self._by_rule[word]
            options = {indian: 0.0} if indian == english else {indian: 0.0, english: _SELDOM}
        else:
            options = {letter_sounds(word): 0.0}
        if self._is_short:
            tagged = TaggedWord(word, SCRIPT_LANGUAGES.get(script_of(word), ""))
            if pieces := self._speller.tokenizer.spell(tagged):
                options[letter_sounds(self._speller.tokens.spell(pieces))] = 0.0
        for spelling, cost in self._respellings.get(word, {}).items():
            sounds = letter_sounds(spelling)
            options[sounds] = min(cost, options.get(sounds, cost))
        return options


def _in_other_script(words: Collection[str], as_loans: bool) -> dict[str, Options]:
    """Return the likely spellings of Latin words in Devanagari, and the other way round."""
    latin = list(filter(_LATIN_WORD.fullmatch, words))
    hindi = [word for word in words if script_of(word) == DEVANAGARI]
    found = {word: {own: _SELDOM} for word, own in zip(hindi, all_to_latin(hindi), strict=True)}
    for word, options in zip(latin, devanagari_options(latin), strict=True):
        found[word] = {own: min(behind, _SELDOM) for own, behind in options.items()}
        if as_loans:
            found[word][english_in_devanagari(word)] = 0.0
    return found


def _in_turn(parts: Sequence[Options], separator: str) -> Options:
    """Return the cheapest ways to say these one after another, favouring each part's first."""
    if len(parts) == 1:
        return parts[0]
    ways = [(0.0, 0, "")]
    for options in parts:
        longer = (
            (cost + more, rank + nth, separator.join(filter(None, [sounds, own])))
            for cost, rank, sounds in ways
            for nth, (own, more) in enumerate(options.items())
        )
        ways = sorted(longer)[:_MOST_READINGS]
    return {undoubled(sounds): cost for cost, _, sounds in ways}
