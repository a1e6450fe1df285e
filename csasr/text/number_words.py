"""The words that numbers are said with. English and Hindi ones may be in either script.

Every word is spelt as the normaliser leaves it.
"""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from csasr.text.indic_numbers import numerals
from csasr.text.scripts import SCRIPT_LANGUAGES, script_of
from csasr.text.word_lists import word_list

HINDI = word_list("hindi_numbers")
_ENGLISH = {int(value): words for value, *words in word_list("english_numbers")}
ENGLISH_CARDINALS = {value: words[0] for value, words in _ENGLISH.items()}
ENGLISH_ORDINALS = {value: words[1] for value, words in _ENGLISH.items()}

# The ordinals that are not the cardinal plus व and an ending, by their stem's two spellings.
HINDI_ORDINAL_STEMS = {
    1: ("पहल", "pehl"),
    2: ("दूसर", "dusr"),
    3: ("तीसर", "teesr"),
    4: ("चौथ", "chauth"),
    6: ("छठ", "chhath"),
}
HINDI_SCALES = {
    100: ["सौ", "sau"],
    10**3: ["हजार", "hazaar", "hazar", "hajar"],
    10**5: ["लाख", "laakh", "lac", "lacs", "lakhs"],
    10**7: ["करोड़", "करोड", "karod", "karor", "crores"],
    10**9: ["अरब"],
}
# By sign and language, the unit's name in the plural.
UNIT_NAMES = {
    "₹": {"en": "rupees", "hi": "रुपये", "ta": "ரூபாய்", "kn": "ರೂಪಾಯಿ", "bn": "টাকা"},
    "$": {"en": "dollars", "hi": "डॉलर"},
    "£": {"en": "pounds", "hi": "पाउंड"},
    "€": {"en": "euros", "hi": "यूरो"},
    "%": {"en": "percent", "hi": "प्रतिशत", "ta": "சதவீதம்", "bn": "শতাংশ"},
}
_MORE_UNIT_NAMES = {
    "₹": "rupee rs रुपए रुपया रूपये रूपए रूपया रुपयों रुपीज rupaye rupay rupaya rupye rupaiye",
    "$": "dollar",
    "£": "pound",
    "€": "euro",
    "%": "परसेंट पर्सेंट फीसदी pratishat",
}
UNITS = {
    name: sign
    for sign, names in UNIT_NAMES.items()
    for name in [*names.values(), *_MORE_UNIT_NAMES[sign].split()]
}

Kind = Literal["small", "scale", "fraction", "offset", "point", "repeat", "none"]


class NumberWord(NamedTuple):
    """A word's part in a number.

    Attributes:
        kind: A number below 100, a multiplier, a fraction that stands alone (ढाई), one that is
            added to the next word (साढ़े), the decimal point, or a digit's count (double).
        ending: An ordinal's ending as it is written after digits; "th" for any English one.
        fused: The count that a multiplier holds in the same word: 5 in ஐநூறு, five hundred.
    """

    kind: Kind
    value: Decimal
    lang: str
    ending: str = ""
    fused: int = 0


_OTHERS: list[tuple[Kind, str, str, str]] = [
    ("fraction", "1.5", "hi", "डेढ़ डेढ dedh derh"),
    ("fraction", "2.5", "hi", "ढाई अढ़ाई dhai dhaai adhai"),
    ("offset", "0.25", "hi", "सवा sawa sava"),
    ("offset", "0.5", "hi", "साढ़े साढे sadhe saadhe sade saade sarhe"),
    ("offset", "-0.25", "hi", "पौने paune pone"),
    ("point", "0", "en", "point पॉइंट प्वाइंट पाइंट"),
    ("point", "0", "hi", "दशमलव dashamlav"),
    ("repeat", "2", "en", "double डबल"),
    ("repeat", "3", "en", "triple ट्रिपल"),
]
_ENDINGS = {"ा": "a", "ी": "i", "े": "e"}
_REGULAR_ORDINAL = re.compile(r"(.{2,})(?:व([ाीे])ं|[vw](a|i|e)[aei]?n)")
_LONG = 6  # From this length on, a loose spelling of a number is not some other word.


def _loose(word: str) -> str:
    for spelling, plain in ("ee", "i"), ("oo", "u"), ("w", "v"), ("z", "j"), ("ी", "ि"), ("ं", ""):
        word = word.replace(spelling, plain)
    return re.sub(r"(.)\1+", r"\1", word)


def _vocabulary() -> dict[str, NumberWord]:
    words: dict[str, NumberWord] = {}
    for value, spellings in [*enumerate(HINDI), *HINDI_SCALES.items()]:
        entry = NumberWord("small" if value < 100 else "scale", Decimal(value), "hi")
        words |= dict.fromkeys(spellings, entry)
    for value, (cardinal, ordinal, *others) in _ENGLISH.items():
        entry = NumberWord("small" if value < 100 else "scale", Decimal(value), "en")
        words |= dict.fromkeys([cardinal, *others], entry) | {ordinal: entry._replace(ending="th")}
    for value, (stem, latin) in HINDI_ORDINAL_STEMS.items():
        for sign, vowel in _ENDINGS.items():
            entry = NumberWord("small", Decimal(value), "hi", stem[-1] + sign)
            words |= dict.fromkeys([stem + sign, latin + vowel], entry)
    for kind, amount, lang, names in _OTHERS:
        words |= dict.fromkeys(names.split(), NumberWord(kind, Decimal(amount), lang))
    return words


_EXACT = _vocabulary()
_LOOSE = {_loose(w): entry for w, entry in _EXACT.items() if entry.lang == "hi" and len(w) > 4}


@lru_cache(maxsize=1 << 17)
def number_word(word: str) -> NumberWord | None:
    """Return what a normalised word would mean in a number, whether or not it is in one."""
    lang = SCRIPT_LANGUAGES.get(script_of(word), "")
    if numeral := numerals(lang).get(word):
        if numeral.scale == 1:
            return NumberWord("small", Decimal(numeral.times), lang)
        return NumberWord("scale", Decimal(numeral.scale), lang, fused=numeral.times)
    entry = _EXACT.get(word) or (_LOOSE.get(_loose(word)) if len(word) >= _LONG else None)
    if entry is None and (ordinal := _REGULAR_ORDINAL.fullmatch(word)):
        stem = number_word(ordinal[1])
        if stem and stem.lang == "hi" and stem.kind in ("small", "scale") and not stem.ending:
            sign = ordinal[2] or next(s for s, vowel in _ENDINGS.items() if vowel == ordinal[3])
            return stem._replace(ending=f"व{sign}ं")
    return entry
