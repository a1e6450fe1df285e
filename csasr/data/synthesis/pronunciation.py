"""Accents and casual speech: how one speaker says each word, in Kokoro's symbols."""

from dataclasses import dataclass

import numpy as np

from csasr.data.synthesis import phonemes
from csasr.data.synthesis.phonemes import NASAL, STRESS, VOWEL, rewrite
from csasr.data.synthesis.script import Word

Rules = tuple[tuple[str, str], ...]

_V = f"(?:{VOWEL}|[ː{NASAL}])"  # The end of a vowel.
_NEXT_V = f"{STRESS}?{VOWEL}"

# Kokoro learnt English with one symbol for each diphthong and affricate.
_NATIVE: Rules = (
    ("tʃ", "ʧ"), ("dʒ", "ʤ"), ("eɪ", "A"), ("aɪ", "I"), ("aʊ", "W"), ("ɔɪ", "Y"), ("oʊ", "O"),
    ("əʊ", "Q"), ("ɚɹ?", "əɹ"), ("ɾ", "T"), ("e", "ɛ"),
)  # fmt: skip
_AMERICAN: Rules = (("ɜːɹ?", "ɜɹ"), ("ː", ""))
_INDIAN: Rules = (
    ("tʃ", "c"), ("dʒ", "ɟ"), ("t", "ʈ"), ("d", "ɖ"), ("θ", "tʰ"), ("ð", "d"), ("[wv]", "ʋ"),
    ("ɹ", "ɾ"), ("eɪ", "eː"), ("əʊ", "oː"), ("a(?![ɪʊ])", "ɛː"), ("a(?=[ɪʊ])", "aː"), ("ɐ", "ə"),
    ("ɑː", "aː"), ("ɒ", "ɔ"), ("ɜː", "ʌ"), ("eə", "eːə"), ("ᵻ", "ɪ"),
)  # fmt: skip

# Each habit, with the share of speakers who have it.
_HINDI_HABITS: dict[Rules, float] = {
    ((f"^j({STRESS}?)əh$", r"j\1eː"), (f"^ʋ({STRESS}?)əh$", r"ʋ\1oː")): 0.85,
    ((f"[ʌə]h(ə|$|(?!{_NEXT_V}))", "ɛh"), ("[ʌə]hʊ", "ɔhɔ")): 0.85,
    (("q", "k"), ("x", "kʰ"), ("ɣ", "ɡ"), ("ʂ", "ʃ"), ("ɳ", "n")): 0.8,
    (("pʰ", "f"),): 0.7,
    (("ɽ", "ɖ"),): 0.2,
    (("ɽ", "ɾ"),): 0.1,
}
_ENGLISH_HABITS: dict[Rules, float] = {
    (("ˈ(?=.*ˈ)", "ˌ"),): 0.5,
    (("ˈ", "ˌ"),): 0.3,  # Flat stress.
    (("ɔː?(?![ɪɾ])", "aː"),): 0.15,
    ((f"^s(?=[kʈp]|m{STRESS})", "ɪs"),): 0.12,
    (("ŋ$", "ŋɡ"),): 0.4,
    (("z$", "s"),): 0.5,
    (("ʒ", "z"),): 0.5,
    (("ɛ(?!ː)", "e"),): 0.4,
}
# These hold in both languages. The first region is the Hindi belt's cities.
_REGIONS: dict[Rules, float] = {
    (): 0.55,
    (("z", "ɟ"),): 0.15,
    (("z", "ɟ"), ("f", "pʰ"), ("ʃ", "s"), ("^ʋ", "b")): 0.1,  # The east.
    (("z", "ɟ"), ("^ʋ", "bʰ"), ("ʌ", "ɔ"), ("(?<=[iu])ː", "")): 0.04,  # Bengal.
    (("(?<!t)ʰ", ""), ("ʌ", "a"), ("ɛː", "eː"), (f"(?<=[eoi]){NASAL}", "")): 0.11,  # The south.
    (("ʰ", ""), ("ʌ", "a"), (f"^(?={STRESS}?[eɛ])", "j"), (f"^(?={STRESS}?o)", "ʋ")): 0.05,
}
# What haste does to a word, with its chance when the speaker is at their most casual.
_HASTE: dict[Rules, float] = {
    ((f"^n({STRESS}?)ʌhi{NASAL}?$", r"n\1ʌi"),): 0.8,
    ((f"^ɾ{STRESS}?[əʌ]h(?=[aei])", "ɾ"),): 0.7,
    ((f"(?<={_V})h", ""),): 0.35,
    (("^h(?=[ɛu])", ""),): 0.3,
    (("(?<=..)ʰ|(?<=[bdɡɟ])ʰ", ""),): 0.3,
    ((f"(?<={VOWEL}{NASAL}?)ː$", ""),): 0.5,
    ((f"(?<={VOWEL}{NASAL}?)ː", ""),): 0.2,
    ((NASAL, ""),): 0.3,
    ((f"(?<={_V}[^{NASAL}ː]ʰ?)ˌ?[əɪ](?=\\w{_NEXT_V})", ""),): 0.35,
    ((f"(?<!{_V})ː", ""), (r"(\w)\1", r"\1")): 0.2,
    (("(?<=[snk])[ʈɖ]$", ""),): 0.4,
    (("ˈ", "ˌ"),): 0.2,
}
_SLIP = 0.15  # The chance that a habit does not show in a word.


@dataclass(frozen=True)
class Accent:
    """A speaker's habits.

    Attributes:
        dialect: `en` or `en-us` for one whose English is native, else empty.
        haste: From 0 for careful speech to 1 for the most casual.
    """

    dialect: str = ""
    rhotic: bool = True
    full_vowels: bool = False
    hindi: tuple[Rules, ...] = ()
    english: tuple[Rules, ...] = ()
    haste: float = 0

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Accent":
        region = list(_REGIONS)[rng.choice(len(_REGIONS), p=list(_REGIONS.values()))]
        return cls(
            dialect=str(rng.choice(["", "en", "en-us"], p=[0.82, 0.07, 0.11])),
            rhotic=rng.random() < 0.75,
            full_vowels=rng.random() < 0.55,
            hindi=(*_some(_HINDI_HABITS, rng), region),
            english=(*_some(_ENGLISH_HABITS, rng), region),
            haste=rng.beta(1.1, 1.4),
        )

    def pronounce(self, word: Word, rng: np.random.Generator) -> str:
        if word.lang == "hi":
            said, habits = phonemes.hindi(word.spelling), self.hindi
        elif self.dialect:
            said = rewrite(phonemes.english(word.spelling, self.dialect), _NATIVE)
            return rewrite(said, _AMERICAN) if self.dialect == "en-us" else said
        else:
            said = phonemes.indian_english(word.spelling, self.rhotic, self.full_vowels)
            said, habits = rewrite(said, _INDIAN), self.english
        kept = [rules for rules in habits if rng.random() > _SLIP]
        for rules in [*kept, *_some(_HASTE, rng, self.haste)]:
            said = rewrite(said, rules)
        return said


def _some(chances: dict[Rules, float], rng: np.random.Generator, scale: float = 1) -> list[Rules]:
    return [rules for rules, chance in chances.items() if rng.random() < chance * scale]
