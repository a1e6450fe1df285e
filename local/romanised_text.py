"""Make labelled tweet-like Hinglish out of mixed-script text, English text and word lists."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from dakshina import read_pairs
from train_transliterator import hindi_frequencies
from wordfreq import get_frequency_dict

from csasr.files import read_lines
from csasr.text.normalise import normalise, script_of
from csasr.text.tagged_word import TaggedWord
from csasr.text.transliterate import common_words, shipped_transliterator
from csasr.text.word_lists import word_list

Sentence = list[TaggedWord]

SLOPPY = 0.2  # The share of Hindi words, beyond the commonest, that are typed carelessly.
SHORTCUTS = [
    ("aa", "a"), ("ee", "i"), ("oo", "u"), ("ai", "e"), ("au", "o"), ("v", "w"), ("w", "v"),
    ("z", "j"), ("j", "z"), ("ph", "f"), ("c?chh", "ch"), ("sh", "s"), ("(?<=[aeiou])n$", ""),
    ("(?<=[^aeiou])a(?=[^aeiou])", ""), ("(?<=[^aeiou])a(?=[^aeiou])", ""), ("iy", "i"),
    ("(?<=[^aeiou])[aeiou]+(?=[^aeiou])", ""), ("a$", "aa"), ("i$", "ee"), ("e$", "ey"),
    ("(?<=[bdgjkt])h", ""), (r"(.)\1", r"\1"), ("(?<=[aeiou])d", "r"), ("ye", "e"),
]  # fmt: skip
# English words that do not end a phrase, and Hindi words that are dropped into English.
LINKS = set("the a an to of in is for my and i are be he with on at that so or do us".split())
HINDI_IN_HINGLISH = {"me", "is", "main", "par", "do", "he", "mere", "mai", "mein", "band"}
ASIDES = "yaar yar bhai ji na bhaiya arre haan accha matlab bas wala didi beta bakwas mast".split()


def english_sentences(data: Path, *, held_out: bool) -> list[list[str]]:
    """Return nine tenths of the English text, or the other tenth."""
    books = read_lines(data / "text/deep-bias/ref.test-clean.biasing_100.tsv")
    lines = read_lines(data / "text/banking77/sentences.txt") + [b.split("\t")[1] for b in books]
    return [_words(line) for at, line in enumerate(lines) if (at % 10 == 0) == held_out]


def _words(line: str) -> list[str]:
    return [word for word in normalise(line) if script_of(word) in ("Latn", "Deva")]


def sloppy(word: str, rng: random.Random) -> str:
    """Return a romanised word with one or two of the shortcuts that people take."""
    for _ in range(rng.choice([1, 1, 2])):
        if usable := [rule for rule in SHORTCUTS if re.search(rule[0], word)]:
            word = re.sub(*rng.choice(usable), word, count=rng.choice([0, 1]))
    return word


class RomanisedText:
    """Both languages' vocabularies in Latin letters, and a source of sentences.

    Attributes:
        english, hindi: Each Latin spelling's frequency in that language.
    """

    def __init__(self, data: Path, rng: random.Random) -> None:
        self.rng = rng
        self.mixed = [_words(s) for s in read_lines(data / "text/all-cs/mixed_unique.train.txt")]
        self.plain = [_words(s) for s in read_lines(data / "text/common-voice-sentences/hi.txt")]
        self.english_text = english_sentences(data, held_out=False)
        names = (line.split("\t")[0] for line in read_lines(data / "text/indian-names/names.tsv"))
        self.names = sorted({name.lower() for name in names if name.isalpha() and name.isascii()})
        self.chat = {word: forms for word, *forms in word_list("chat_english")}
        self.english = {
            word: frequency
            for word, frequency in get_frequency_dict("en").items()
            if frequency > 3e-8 and re.fullmatch("[a-z']+", word)
        }
        self._content = list(self.english)[200:40_000]
        self._content_weights = list(accumulate(self.english[w] ** 0.9 for w in self._content))
        self._borrowed = Counter(word for words in self.mixed for word in words if word.isascii())
        frequencies = hindi_frequencies(data)
        self.spellings, self.loans = self._romanise(data, list(frequencies))
        self.hindi = self._hindi_spellings(frequencies)
        for word, forms in self.chat.items():
            self.english[word] = max(self.english.get(word, 0), 3e-5)
            for form in forms:
                self.english[form] = self.english.get(form, 0) + self.english[word] / 20
        self._terms = [word for word, forms in self.chat.items() if not forms]
        self._named = {name for name in self.names if self.english.get(name, 0) < 1e-5}
        self.typed_by_people = [
            self._labelled(_words(line))
            for name in ("hinglish-top/hinglish.txt", "code-mixed-dialog/hindi.utterances.txt")
            for line in read_lines(data / "text" / name)
        ]

    def _labelled(self, words: list[str]) -> Sentence:
        """Label real romanised text where its words leave little doubt."""
        langs = []
        for word in words:
            english, hindi = self.english.get(word, 1e-8), self.hindi.get(word, 1e-8)
            is_hindi = hindi > 30 * english or word in HINDI_IN_HINGLISH
            langs.append("hi" if is_hindi else "en" if english > 30 * hindi else "")
        return list(map(TaggedWord, words, langs)) if langs.count("hi") > 2 else []

    def _romanise(
        self, data: Path, words: list[str]
    ) -> tuple[dict[str, dict[str, float]], dict[str, str]]:
        """Return the weighted spellings of native words, and the English that the others are."""
        attested: dict[str, dict[str, float]] = defaultdict(dict)
        for (latin, word), count in read_pairs(data, "train").items():
            attested[word][latin] = count
        spellings = {
            word: {latin: rank**-1.2 for rank, latin in enumerate(forms, start=1)}
            for word, forms in common_words().items()
        }
        loans = {}
        for word in (word for word in words if word not in spellings):
            forms = attested.get(word) or {shipped_transliterator().to_latin(word): 1.0}
            usual = [latin for latin, count in forms.items() if count == max(forms.values())]
            if english := [latin for latin in usual if self._is_loan(latin, word)]:
                loans[word] = max(english, key=self.english.__getitem__)
            elif all(latin.isascii() for latin in forms):
                spellings[word] = forms
        return spellings, loans

    def _is_loan(self, latin: str, devanagari: str) -> bool:
        """A short word may match English by chance, so it needs a further sign."""
        frequency = self.english.get(latin, 0)
        silent_e = latin.endswith("e") and devanagari[-1].isalpha() and devanagari[-1] != "ए"
        marked = silent_e or re.search("[ॉऑ]|[टड]$|्स$", devanagari) or self._borrowed[latin] > 2
        if devanagari[-1] in "ें" or (latin.endswith(("a", "i")) and not marked):
            return False
        return frequency > (5e-7 if marked or len(latin) > 6 else 3e-6 if len(latin) > 4 else 1e-4)

    def _hindi_spellings(self, frequencies: dict[str, float]) -> dict[str, float]:
        hindi: dict[str, float] = defaultdict(float)
        for word, forms in self.spellings.items():
            frequency, total = frequencies.get(word, 1e-5), sum(forms.values())
            draws = 12 if frequency > 1e-5 else 1
            for latin, weight in forms.items():
                hindi[latin] += frequency * weight / total
                for _ in range(draws):
                    share = self._sloppiness(word) * weight / total / draws
                    hindi[sloppy(latin, self.rng)] += frequency * share
        return hindi

    def _sloppiness(self, word: str) -> float:
        return SLOPPY / 20 if word in common_words() else SLOPPY

    def _hinglish(self) -> Sentence:
        """A romanised sentence. A doubtful Latin word gets no language, so it teaches nothing."""
        rng, sentence = self.rng, []
        for word in rng.choice(self.mixed if rng.random() < 0.85 else self.plain):
            if forms := self.spellings.get(word):
                latin = rng.choices(list(forms), list(forms.values()))[0]
                careless = rng.random() < self._sloppiness(word)
                sentence.append(TaggedWord(sloppy(latin, rng) if careless else latin, "hi"))
            elif (word := self.loans.get(word, word)).isascii():
                is_english = self.english.get(word, 0) > max(1e-6, self.hindi.get(word, 0) / 30)
                chance = rng.random()
                if chance < 0.1:
                    sentence += self._english(rng.randint(2, 4), inside=True)
                elif chance < 0.15:
                    sentence.append(TaggedWord(rng.choice(self.names), "hi"))
                elif chance < 0.18:
                    sentence.append(TaggedWord(rng.choice(self._terms), "en"))
                elif word in self._named:
                    sentence.append(TaggedWord(word, "hi"))
                else:
                    sentence.append(self._typed(word) if is_english else TaggedWord(word, ""))
        return sentence

    def _typed(self, word: str, chatty: float = 0.1) -> TaggedWord:
        """An English word, or now and then another in its place, a chat spelling or a slip."""
        rng = self.rng
        if self.english.get(word, 0) < 3e-4 and rng.random() < 0.4:
            word = rng.choices(self._content, cum_weights=self._content_weights)[0]
            if self.hindi.get(word, 0) > 10 * self.english[word]:
                return self._typed("thing")
        if self.chat.get(word) and rng.random() < chatty:
            word = rng.choice(self.chat[word])
        elif len(word) > 4 and rng.random() < 0.04:
            at = rng.randrange(1, len(word))
            slips = (
                word[:at] + word[at + 1 :],
                word[:at] + word[at - 1 :],
                word + rng.choice(self._content[:2000]),
            )
            word = rng.choice([*slips, word[0] + re.sub("[aeiou]", "", word[1:])])
        return TaggedWord(word, "en")

    def _english(self, length: int, *, inside: bool = False) -> Sentence:
        rng = self.rng
        words = rng.choice(self.english_text)
        start = rng.randrange(len(words) + 1) if inside or rng.random() < 0.3 else 0
        words = words[start : start + length]
        while words and words[-1] in LINKS:
            words.pop()
        while inside and words and (words[0] in LINKS or words[0] == "me"):
            words.pop(0)
        chatty = rng.choice([0.02, 0.02, 0.5])
        sentence = [self._typed(word, chatty) for word in words]
        if not inside and rng.random() < 0.15:
            sentence.insert(rng.randint(0, len(words)), TaggedWord(rng.choice(self.names), "en"))
        return sentence

    def sentences(self, count: int) -> Iterator[Sentence]:
        """Yield sentences of one to three clauses, each Hinglish or English."""
        rng = self.rng
        for _ in range(count):
            sentence: Sentence = []
            for _ in range(rng.choice([1, 1, 2, 2, 3])):
                kind = rng.random()
                if kind < 0.12:
                    sentence += rng.choice(self.typed_by_people)
                elif kind < 0.55:
                    clause = self._hinglish()
                    sentence += clause[-rng.randint(2, 5) :] if rng.random() < 0.2 else clause
                else:
                    sentence += self._english(rng.randint(2, 18))
                    if rng.random() < 0.08:
                        aside = TaggedWord(rng.choice(ASIDES), "hi")
                        sentence.insert(rng.choice([0, len(sentence)]), aside)
            if sentence:
                yield sentence[:48]
