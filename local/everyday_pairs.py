"""Spellings of short everyday words, which Dakshina's sample of an encyclopedia mostly lacks."""

import re

from dakshina import Pair
from wordfreq import top_n_list

from csasr.data.synthesis import espeak
from csasr.text.normalise import normalise
from csasr.text.transliterate import common_words

ENGLISH_WORDS = 2500

# Each English vowel's Devanagari letter and sign. ɑː is the vowel of both `car` and `not`.
_VOWELS = {
    "ɑːɹ": ("आर", "ार"), "ɜː": ("अर", "र"), "ɛɹ": ("एयर", "ेयर"), "ɪɹ": ("इयर", "ियर"),
    "aɪ": ("आइ", "ाइ"), "aʊ": ("आउ", "ाउ"), "eɪ": ("ए", "े"), "oʊ": ("ओ", "ो"), "ɔɪ": ("ऑय", "ॉय"),
    "ɑː": ("ऑ", "ॉ"), "ɔː": ("ऑ", "ॉ"), "oː": ("ओ", "ो"), "iː": ("ई", "ी"), "uː": ("ऊ", "ू"),
    "ɔ": ("ऑ", "ॉ"), "æ": ("ऐ", "ै"), "ɛ": ("ए", "े"), "ɪ": ("इ", "ि"), "ʊ": ("उ", "ु"),
    "ʌ": ("अ", ""), "ə": ("अ", ""),
}  # fmt: skip
_CONSONANTS = {"tʃ": "च", "dʒ": "ज", "ŋk": "ंक", "ŋ": "ंग"} | dict(
    zip("pbtdkɡfvθðszʃhmnlɹwj", "पबटडकगफवथदसजशहमनलरवय", strict=True)
)
_ONSET = "|".join(_CONSONANTS)
_SYLLABLE = re.compile(f"((?:{_ONSET})*)({'|'.join(_VOWELS)})((?:{_ONSET})*)")


def hindi_pairs() -> dict[Pair, int]:
    """Return the romanisations of the commonest Hindi words, each with its rank from 0."""
    return {
        (latin, word): rank
        for word, spellings in common_words().items()
        for rank, latin in enumerate(spellings)
    }


def english_pairs() -> list[Pair]:
    """Return frequent English words of one syllable, with espeak-ng's sounds in Devanagari.

    Longer words are left out: Hindi writes their weak vowels by the spelling, not by the sound.
    """
    pairs = []
    for word in top_n_list("en", ENGLISH_WORDS):
        if word.isascii() and word.isalpha() and len(word) > 1:
            sounds = re.sub("[ˈˌ]", "", espeak.phonemes(word, "en-us"))
            if syllable := _SYLLABLE.fullmatch(sounds):
                spelt = _spell(*syllable.groups())
                variant = re.sub("^ये", "य", re.sub("ाई$", "ाय", spelt))
                pairs += [(word, form) for form in sorted({spelt, variant})]
    return pairs


def _spell(onset: str, vowel: str, coda: str) -> str:
    first, last = (
        "्".join(_CONSONANTS[sound] for sound in re.findall(_ONSET, part)) for part in (onset, coda)
    )
    middle = _VOWELS[vowel][bool(first)]
    if last and middle.endswith("र"):
        middle += "्"
    if not last and vowel == "aɪ":
        middle = middle.replace("इ", "ई")
    if coda.endswith("z") and coda != "z":
        last = last[:-1] + "स"
    return normalise(first + middle + last)[0]
