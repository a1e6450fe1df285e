"""A word's careful pronunciation in IPA: espeak-ng's, with its systematic errors mended."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex

from csasr.data.synthesis import espeak

VOWEL = "[aeiouæɐɑɒɔəɚɛɜɪʊʌᵻ]"
NASAL = "\u0303"
STRESS = "[ˈˌ]"

# Loans whose z is usually written without its dot.
_Z_STEMS = regex.compile(
    "^(ज्याद|जरूर|जिंद|जिम्मे|जमीन|जमान|जरा$|जोर|जबरद|चीज|बाजार|हजार|मजा|मजे|मजबू|मजदूर|रोज|आवाज"
    "|नजदीक|नजर|इंतजा|दरवाज|सब्ज|कर्ज|तेज$|तेजी|मंजिल|गुजर|नाराज|मरीज|ताजा|इजा|प्लीज|दस्तावेज|अंग्रेज)"
)
_HINDI_SPELLING = [
    # After a short vowel, the anusvara is a whole consonant.
    (r"(?<=[क-हअइउिु़])ं(?=[पफबभ])", "म्"),
    (r"(?<=[क-हअइउिु़])ं(?=[तथदधटठडढचछजझ])", "न्"),
    # The first part of a place name loses its last vowel, as a word does.
    (r"(?<=..[क-ह])(?=(नगर|पुर|पुरम|पुरा|गंज|गढ़?|गां?ँ?व|नाथ)$)", " "),
    (r"(?<=्[क-ह])ई", " अई"),
    # The dot of a flap is often left out. After other vowels, ड is mostly an English d.
    (r"(?<=[ािीुूेैोौक-हअ-औ]ढ|([क-हउाुौ]|[थछजतघम]ो|करो|भी)ड)(?![़्])", "़"),
]
_HINDI_SOUNDS = [
    (r"r\.h", "ɽʰ"),
    (r"r\.", "ɽ"),
    ("r", "ɾ"),
    ("ʐ", "z"),
    ("[ɭɫ]", "l"),
    ("ʂ(?!ʈ)", "ʃ"),
    ("^kːj", "kj"),
    (r"(\w)ʰ\1ʰ", r"\1\1ʰ"),
    (f"a{NASAL}n(?=[ʋc])", f"a{NASAL}"),
    (f"a{NASAL}(?!ː)", f"a{NASAL}ː"),
    (f"(?<=[ɛɪʊʌ]){NASAL}(?=k)|{NASAL}ː?(?=ɡ)|n(?=ɡ)(?<=un)", "ŋ"),
    (f"ɛːj(?={STRESS}?a)", "ʌɪj"),
    ("ə? ˈ?[ʌə]ˈ?i", "əi"),
    (" ˈ?", ""),
]
_HINDI_WORDS = {"छह": "cʰˈɛh", "छः": "cʰˈɛh", "दुःख": "dˈʊkʰ", "हम्म": "hˈəmː", "न": "nˈʌ"}
_ENGLISH_WORDS = {"a": "ə", "hmm": "hˈəmː", "one": "wˈʌn", "once": "wˈʌns", "lakh": "lˈɑːk"}
_ENGLISH_WORDS |= {"lakhs": "lˈɑːks", "crore": "kəɹˈoːɹ", "crores": "kəɹˈoːɹz"}
_NUCLEUS = regex.compile(f"((?:{VOWEL}ː?)+)")


def rewrite(text: str, rules: Iterable[tuple[str, str]]) -> str:
    """Apply each pattern and its replacement in turn."""
    for pattern, replacement in rules:
        text = regex.sub(pattern, replacement, text)
    return text


@lru_cache(maxsize=1 << 16)
def hindi(word: str) -> str:
    if word in _HINDI_WORDS:
        return _HINDI_WORDS[word]
    word = unicodedata.normalize("NFD", word)
    if _Z_STEMS.match(word):
        word = regex.sub("ज(?!़)", "ज़", word, count=1)
    said = espeak.phonemes(rewrite(word, _HINDI_SPELLING), "hi")
    return rewrite(unicodedata.normalize("NFD", said), _HINDI_SOUNDS)


@lru_cache(maxsize=1 << 16)
def english(word: str, dialect: str) -> str:
    """`dialect` is `en` for British, or `en-us`."""
    said = _ENGLISH_WORDS.get(word) or espeak.phonemes(word, dialect)
    return rewrite(said, [("(.)\u0329", r"ə\1"), ("[ɬɫ]", "l"), ("ʍ", "w"), ("r", "ɹ"), (" ", "")])


@lru_cache(maxsize=1 << 16)
def indian_english(word: str, rhotic: bool, full_vowels: bool) -> str:
    """Return British sounds, with the r's that Americans say and the vowels that are written."""
    parts = _NUCLEUS.split(english(word, "en"))  # Consonants and vowels by turns.
    american = _NUCLEUS.split(english(word, "en-us"))
    written = regex.findall("[aeiou]+|(?<=[^aeiou])y", regex.sub("(?<=[^l])e[sd]?$", "", word))
    for at in range(1, len(parts), 2):
        has_r = len(american) == len(parts) and (
            american[at].endswith(("ɚ", "ɜː")) or american[at + 1].startswith("ɹ")
        )
        if has_r and rhotic and not parts[at + 1].startswith("ɹ"):
            parts[at + 1] = "ɹ" + parts[at + 1]
        if full_vowels and not has_r and len(written) == len(parts) // 2 and parts[at] in "əɐɪ":
            parts[at] = {"e": "ɛ", "o": "ɔ", "i": "ɪ"}.get(written[at // 2], parts[at])
    return "".join(parts)
