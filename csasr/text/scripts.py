"""Writing systems: which one a word is in, and one spelling for what looks or sounds the same."""

import unicodedata
from collections.abc import Callable

import regex

from csasr.text.memo import memo

LATIN = "Latn"
DEVANAGARI = "Deva"
NUMERIC = "Zyyy"
UNKNOWN_SCRIPT = "Zzzz"

# The ISO 639 language that a word is given on the evidence of its ISO 15924 script alone.
SCRIPT_LANGUAGES = {
    LATIN: "en",
    DEVANAGARI: "hi",
    "Beng": "bn",
    "Guru": "pa",
    "Gujr": "gu",
    "Orya": "or",
    "Taml": "ta",
    "Telu": "te",
    "Knda": "kn",
    "Mlym": "ml",
    "Sinh": "si",
    "Arab": "ur",
}

_LISTED = "".join(rf"\p{{{code}}}" for code in SCRIPT_LANGUAGES)
_RUN = regex.compile(
    "|".join(rf"(?P<{code}>\p{{{code}}}[\p{{{code}}}\p{{Zinh}}']*)" for code in SCRIPT_LANGUAGES)
    + rf"|(?P<{UNKNOWN_SCRIPT}>\p{{L}}[^{_LISTED}]*)"
)

_VOWEL_OF_SIGN = {
    sign: vowel
    for signs, vowels in [
        ("ािीुूृॅेैॉोौ", "आइईउऊऋऍएऐऑओऔ"),
        ("ািীুূৃেৈোৌ", "আইঈউঊঋএঐওঔ"),
        ("ாிீுூெேைொோௌ", "ஆஇஈஉஊஎஏஐஒஓஔ"),
        ("ಾಿೀುೂೃೆೇೈೊೋೌ", "ಆಇಈಉಊಋಎಏಐಒಓಔ"),
    ]
    for sign, vowel in zip(signs, vowels, strict=True)
}
# Pairs of keys that draw the same shape as one letter or sign.
_LOOK_ALIKES = {
    "अा": "आ", "अो": "ओ", "अौ": "औ", "अॉ": "ऑ", "आे": "ओ", "आै": "औ", "आॅ": "ऑ", "एे": "ऐ",
    "ाे": "ो", "ाै": "ौ", "ाॅ": "ॉ", "ॅं": "ं",
}  # fmt: skip
_DEVANAGARI_RULES: list[tuple[regex.Pattern[str], str | Callable[[regex.Match[str]], str]]] = [
    (regex.compile("ँ"), "ं"),
    (regex.compile("|".join(_LOOK_ALIKES)), lambda match: _LOOK_ALIKES[match[0]]),
    (regex.compile(r"(\p{M})\1+"), r"\1"),
    (regex.compile("([ा-ौं])(़)|(ं)([ा-ौ])"), r"\2\1\4\3"),
    (regex.compile("(?<![डढ])़"), ""),
    (regex.compile("(?<=[^्ं])(?:[ङञणन]्(?=[क-घच-झट-ढत-ध])|म्(?=[प-भ]))"), "ं"),
    (regex.compile(r"^\p{M}"), lambda match: _VOWEL_OF_SIGN.get(match[0], "")),
    (regex.compile(r"\p{Zinh}|'"), ""),
]


@memo
def script_of(word: str) -> str:
    """Return a normalised word's ISO 15924 script: "Zyyy" for a number, "Zzzz" if unlisted."""
    run = None if any(char.isdecimal() for char in word) else _RUN.search(word)
    return str(run.lastgroup) if run else NUMERIC


def split_scripts(letters: str) -> list[str]:
    """Cut lower-case letters where the script changes, and give each part its one spelling."""
    parts = (_canonical(run[0], str(run.lastgroup)) for run in _RUN.finditer(letters))
    return [part for part in parts if part]


def _canonical(word: str, script: str) -> str:
    if script == LATIN:
        return regex.sub(r"\p{M}", "", unicodedata.normalize("NFD", word)).strip("'")
    if script != DEVANAGARI:
        return _in_other_script(word)
    word, before = unicodedata.normalize("NFD", word), ""
    while word != before:
        before = word
        for pattern, replacement in _DEVANAGARI_RULES:
            word = pattern.sub(replacement, word)
    return word


def _in_other_script(word: str) -> str:
    before = ""
    while word != before:
        before = word
        word = regex.sub(r"(\p{M})\1+", r"\1", word.replace("'", ""))
        word = regex.sub(r"^\p{M}", lambda sign: _VOWEL_OF_SIGN.get(sign[0], ""), word)
        word = unicodedata.normalize("NFC", word.replace("অা", "আ").replace("ஶ்ரீ", "ஸ்ரீ"))
    return word
