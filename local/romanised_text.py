"""Make labelled tweet-like Hinglish out of mixed-script text, English text and word lists.

A word whose language is in doubt gets "" for it, and serves only as context.
"""

import random
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from romanised_words import RomanisedWords, sloppiness, sloppy

from csasr.files import read_lines
from csasr.text.normalise import normalise, script_of
from csasr.text.tagged_word import TaggedWord

Sentence = list[TaggedWord]

# English words that neither end a phrase nor, inside Hindi, begin one.
LINKS = (
    "the", "a", "an", "to", "of", "in", "is", "for", "my", "and", "i", "are", "be", "he", "with",
    "on", "at", "that", "so", "or", "do", "us",
)  # fmt: skip
# Hindi words that are dropped into English.
ASIDES = (
    "yaar", "yar", "bhai", "ji", "na", "bhaiya", "arre", "haan", "accha", "matlab", "bas", "wala",
    "didi", "beta", "bakwas", "mast",
)  # fmt: skip
# How a Hindi clause may begin before its first English word.
OPENINGS = ("main", "main to", "me to", "me", "hum to", "wo to", "to", "par", "mere", "maine", "is")
# Homographs that are nearly always Hindi in short queries with Hindi grammar.
HINDI_IN_QUERIES = ("me", "is", "main", "par", "do", "he", "mere", "mai", "mein", "band")


def english_sentences(data: Path, *, held_out: bool) -> list[list[str]]:
    """Return nine tenths of the English text, or the other tenth."""
    books = read_lines(data / "text/deep-bias/ref.test-clean.biasing_100.tsv")
    lines = read_lines(data / "text/banking77/sentences.txt") + [b.split("\t")[1] for b in books]
    return [_words(line) for at, line in enumerate(lines) if (at % 10 == 0) == held_out]


def _words(line: str) -> list[str]:
    return [word for word in normalise(line) if script_of(word) in ("Latn", "Deva")]


class RomanisedText:
    """A source of labelled sentences."""

    def __init__(self, data: Path, words: RomanisedWords, rng: random.Random) -> None:
        self._words, self._rng = words, rng
        self._mixed, self._hindi, top, dialogue = (
            [_words(line) for line in read_lines(data / "text" / name)]
            for name in (
                "all-cs/mixed_unique.train.txt",
                "common-voice-sentences/hi.txt",
                "hinglish-top/hinglish.txt",
                "code-mixed-dialog/hindi.utterances.txt",
            )
        )
        self._queries = top + dialogue
        self._english = english_sentences(data, held_out=False)
        english = words.english
        self._names = {name for name in words.names if english.get(name, 0) < 1e-5}
        content = list(english)[200:40_000]
        self._content = [w for w in content if words.hindi.get(w, 0) < 10 * english[w]]
        self._content_weights = list(accumulate(english[word] ** 0.9 for word in self._content))
        common = (word for word in content if english[word] > 1e-5 and len(word) > 2)
        self._homographs = [word for word in common if words.hindi.get(word, 0) > english[word]]
        self._homograph_weights = [(english[w] * words.hindi[w]) ** 0.5 for w in self._homographs]

    def sentences(self, count: int) -> Iterator[Sentence]:
        """Yield sentences of one to three clauses, each Hinglish or English."""
        rng = self._rng
        for _ in range(count):
            opening = [rng.choice(self._words.terms)] if rng.random() < 0.05 else []
            sentence = [TaggedWord(word, "en") for word in opening]
            for _ in range(rng.choice([1, 1, 2, 2, 3])):
                kind = rng.random()
                if kind < 0.12:
                    sentence += self._query()
                elif kind < 0.55:
                    clause = self._hinglish()
                    sentence += clause[-rng.randint(2, 5) :] if rng.random() < 0.2 else clause
                else:
                    sentence += self._english_clause()
                    if rng.random() < 0.08:
                        aside = TaggedWord(rng.choice(ASIDES), "hi")
                        sentence.insert(rng.choice([0, len(sentence)]), aside)
            if sentence:
                yield sentence[:48]

    def _query(self) -> Sentence:
        """Text that people typed in Latin letters, labelled by its words' frequencies."""
        sentence = []
        for word in self._rng.choice(self._queries):
            odds = self._words.hindi.get(word, 1e-8) / self._words.english.get(word, 1e-8)
            is_hindi = odds > 30 or word in HINDI_IN_QUERIES
            sentence.append(TaggedWord(word, "hi" if is_hindi else "en" if odds < 1 / 30 else ""))
        return sentence if sum(lang == "hi" for _, lang in sentence) > 2 else []

    def _hinglish(self) -> Sentence:
        """A Hindi or mixed-script sentence, romanised."""
        rng = self._rng
        sentence: Sentence = []
        for word in rng.choice(self._mixed if rng.random() < 0.85 else self._hindi):
            if forms := self._words.spellings.get(word):
                latin = rng.choices(list(forms), list(forms.values()))[0]
                latin = sloppy(latin, rng) if rng.random() < sloppiness(word) else latin
                if sentence and sentence[-1].lang == "hi" and rng.random() < 0.03:
                    latin = sentence.pop().word + latin
                sentence.append(TaggedWord(latin, "hi"))
            elif (word := self._words.loans.get(word, word)).isascii():
                if not sentence and rng.random() < 0.3:
                    sentence += [TaggedWord(w, "hi") for w in rng.choice(OPENINGS).split()]
                sentence += self._insertion(word)
        return sentence

    def _insertion(self, word: str) -> Sentence:
        """What stands in the place of a Latin word of a mixed-script sentence."""
        rng, words = self._rng, self._words
        kind = rng.random()
        if kind < 0.1:
            phrase = self._phrase(rng.randint(2, 4), anywhere=True)
            while phrase and phrase[0] in (*LINKS, "me"):
                phrase.pop(0)
            return [self._typed(word) for word in phrase]
        if kind < 0.15 or word in self._names:
            return [TaggedWord(rng.choice(words.names) if kind < 0.15 else word, "hi")]
        if kind < 0.18:
            return [TaggedWord(rng.choice(words.terms), "en")]
        is_english = words.english.get(word, 0) > max(1e-6, words.hindi.get(word, 0) / 30)
        return [self._typed(word) if is_english else TaggedWord(word, "")]

    def _english_clause(self) -> Sentence:
        rng = self._rng
        words = self._phrase(rng.randint(2, 18), anywhere=rng.random() < 0.3)
        chatty = rng.choice([0.02, 0.02, 0.5])
        clause = [self._typed(word, chatty) for word in words]
        if len(clause) > 3 and rng.random() < 0.15:
            homograph = rng.choices(self._homographs, self._homograph_weights)[0]
            at = rng.randint(2, len(clause) - 2)
            if clause[at].word not in LINKS:
                clause.insert(at, TaggedWord(homograph, "en"))
        if rng.random() < 0.15:
            name = TaggedWord(rng.choice(self._words.names), "en")
            clause.insert(rng.randint(0, len(clause)), name)
        return clause

    def _phrase(self, length: int, *, anywhere: bool) -> list[str]:
        words = self._rng.choice(self._english)
        start = self._rng.randrange(len(words) + 1) if anywhere else 0
        words = words[start : start + length]
        while words and words[-1] in LINKS:
            words.pop()
        return words

    def _typed(self, word: str, chatty: float = 0.1) -> TaggedWord:
        """An English word, or now and then another in its place, a chat spelling or a slip."""
        rng = self._rng
        if self._words.english.get(word, 0) < 3e-4 and rng.random() < 0.4:
            word = rng.choices(self._content, cum_weights=self._content_weights)[0]
        if word in self._words.chat and rng.random() < chatty:
            word = rng.choice(self._words.chat[word])
        elif len(word) > 4 and rng.random() < 0.02:
            at = rng.randrange(1, len(word))
            dropped, doubled = word[:at] + word[at + 1 :], word[:at] + word[at - 1 :]
            joined = word + rng.choice(self._content[:2000])
            word = rng.choice([dropped, doubled, joined, word[0] + re.sub("[aeiou]", "", word[1:])])
        return TaggedWord(word, "en")
