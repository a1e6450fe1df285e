"""How often each Latin spelling is written for English, and for Hindi."""

import random
import re
from collections import Counter, defaultdict
from pathlib import Path

from dakshina import read_pairs
from train_transliterator import hindi_frequencies
from wordfreq import get_frequency_dict

from csasr.files import read_lines, read_text
from csasr.text.normalise import normalise
from csasr.text.transliterate import common_words, to_latin
from csasr.text.word_lists import word_list

SHORTCUTS = [
    ("aa", "a"), ("ee", "i"), ("oo", "u"), ("ai", "e"), ("au", "o"), ("v", "w"), ("w", "v"),
    ("z", "j"), ("j", "z"), ("ph", "f"), ("c?chh", "ch"), ("sh", "s"), ("(?<=[aeiou])n$", ""),
    ("(?<=[^aeiou])a(?=[^aeiou])", ""), ("(?<=[^aeiou])a(?=[^aeiou])", ""), ("iy", "i"),
    ("(?<=[^aeiou])[aeiou]+(?=[^aeiou])", ""), ("a$", "aa"), ("i$", "ee"), ("e$", "ey"),
    ("(?<=[bdgjkt])h", ""), (r"(.)\1", r"\1"), ("(?<=[aeiou])d", "r"), ("ye", "e"),
]  # fmt: skip


def sloppy(word: str, rng: random.Random) -> str:
    """Return a romanised word with one or two of the shortcuts that people take."""
    for _ in range(rng.choice([1, 1, 2])):
        if usable := [rule for rule in SHORTCUTS if re.search(rule[0], word)]:
            word = re.sub(*rng.choice(usable), word, count=rng.choice([0, 1]))
    return word


def sloppiness(word: str) -> float:
    """Return how often a Devanagari word is typed in a way that its listed spellings lack."""
    return 0.01 if word in common_words() else 0.2


class RomanisedWords:
    """Both languages' vocabularies in Latin letters.

    Attributes:
        english, hindi: Each spelling's frequency in that language.
        names: Indian first names.
        chat: English words' spellings in chat.
        terms: English words that are commoner in India than elsewhere.
        spellings: For each native Devanagari word, its weighted romanisations.
        loans: For each other Devanagari word, the English word that it is.
    """

    def __init__(self, data: Path, rng: random.Random) -> None:
        names = (line.split("\t")[0] for line in read_lines(data / "text/indian-names/names.tsv"))
        self.names = sorted({name.lower() for name in names if name.isalpha() and name.isascii()})
        self.chat = {word: forms for word, *forms in word_list("chat_english") if forms}
        self.terms = [word for word, *forms in word_list("chat_english") if not forms]
        self.english = self._english_frequencies()
        self._mixed = Counter(normalise(read_text(data / "text/all-cs/mixed_unique.train.txt")))
        self._frequencies = hindi_frequencies(data)
        self.spellings = {
            word: {latin: rank**-1.2 for rank, latin in enumerate(forms, start=1)}
            for word, forms in common_words().items()
        }
        self.loans: dict[str, str] = {}
        self._add_other_words(data)
        self.hindi = self._hindi_frequencies(rng)

    def _english_frequencies(self) -> dict[str, float]:
        english = {
            word: frequency
            for word, frequency in get_frequency_dict("en").items()
            if frequency > 3e-8 and re.fullmatch("[a-z']+", word)
        }
        for word in self.terms:
            english[word] = max(english.get(word, 0), 3e-5)
        for word, forms in self.chat.items():
            for form in forms:
                english[form] = english.get(form, 0) + english[word] / 20
        return english

    def _add_other_words(self, data: Path) -> None:
        attested: dict[str, dict[str, float]] = defaultdict(dict)
        for (latin, word), count in read_pairs(data, "train").items():
            attested[word][latin] = count
        for word in [word for word in self._frequencies if word not in self.spellings]:
            forms = attested.get(word) or {to_latin(word): 1.0}
            usual = [latin for latin, count in forms.items() if count == max(forms.values())]
            if english := [latin for latin in usual if self._is_loan(latin, word)]:
                self.loans[word] = max(english, key=self.english.__getitem__)
            elif all(latin.isascii() for latin in forms):
                self.spellings[word] = forms

    def _is_loan(self, latin: str, devanagari: str) -> bool:
        """A short word may match English by chance, so it needs a further sign."""
        frequency = self.english.get(latin, 0)
        if latin in self.terms:
            return True
        if frequency < min(2e-6, self._frequencies[devanagari] / 20):
            return False  # English has borrowed it, as with Indian place names.
        silent_e = latin.endswith("e") and devanagari[-1].isalpha() and devanagari[-1] != "ए"
        marked = silent_e or re.search("[ॉऑ]|[टड]$|्स$", devanagari) or self._mixed[latin] > 2
        if devanagari[-1] in "ें" or (latin.endswith(("a", "i")) and not marked):
            return False
        return frequency > (5e-7 if marked or len(latin) > 6 else 3e-6 if len(latin) > 4 else 1e-4)

    def _hindi_frequencies(self, rng: random.Random) -> dict[str, float]:
        hindi: dict[str, float] = defaultdict(float)
        for word, forms in self.spellings.items():
            frequency, total = self._frequencies.get(word, 1e-5), sum(forms.values())
            draws = 12 if frequency > 1e-5 else 1
            for latin, weight in forms.items():
                share = frequency * weight / total
                hindi[latin] += share
                for _ in range(draws):
                    hindi[sloppy(latin, rng)] += share * sloppiness(word) / draws
        return {word: frequency for word, frequency in hindi.items() if word not in self.terms}
