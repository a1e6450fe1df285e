"""How a word in Latin letters may sound: as an Indian word, as English, or letter by letter.

The results are strings of `csasr.hotwords.sounds`. Each rule runs once over a whole list of words.
"""

import re
from collections.abc import Sequence
from string import ascii_lowercase

_CONSONANT = "[bcdfgjklmnpqrstvxzCS]"

_CONSONANTS = (
    ("[^a-zA-Z\n]", ""),
    ("t?c+h+", "C"),
    ("sh", "S"),
    ("ph", "f"),
    ("zh", "l"),
    ("(?<=[kgjtdbw])h", ""),
    ("c(?=[eiy])", "s"),
    ("[cq]", "k"),
    ("x", "ks"),
    ("w", "v"),
    (r"(.)\1+", r"\1"),
)
_INDIAN = (
    ("aa", "A"),
    ("ee", "i"),
    ("oo", "u"),
    ("[ao]u|ow(?![aeiou])", "o"),
    ("(?<![aeiouA])y(?![aeiouA])", "i"),
)
# A vowel is a capital or `@` once it is decided, so later rules leave it alone.
_ENGLISH = (
    ("^[kg](?=n)|^w(?=r)|^p(?=s)|(?<=m)b$", ""),
    ("eigh", "E"),
    ("igh", "AI"),
    ("(?<=u)gh", ""),
    ("(?:t|s+|c)i(?:[oa]|ou)(?=[nls])", "S@"),
    ("ture", "Car"),
    ("dg", "jj"),
    ("g(?=e[sdrn]?$|y$)", "j"),
    ("qu", "kv"),
    ("c(?=[eiy])", "s"),
    (f"(?<={_CONSONANT})le$", "al"),
    ("a[iy](?![aeiou])|ei|ey$", "E"),
    ("e[ea]|ie", "I"),
    ("oa|a[uw]|ow$|a(?=ll)", "O"),
    ("oo|ew|ue$", "U"),
    ("o[uw]", "AU"),
    # A silent e lengthens the vowel before it, at the end of a word or of part of a compound.
    *(
        (f"{vowel}({_CONSONANT})e(?=s?$|[bfghlmpsvw][a-zA-Z]{{3}})", rf"{long}\1")
        for vowel, long in (("a", "E"), ("e", "I"), ("[iy]", "AI"), ("o", "O"), ("u", "yU"))
    ),
    ("(?<=..[^aeiou\n])e$", ""),
    (f"a(?![rh])(?={_CONSONANT}(?:{_CONSONANT}|$))", "E"),
    (f"[eiu](?=r(?![aeiouy]))|u(?={_CONSONANT}(?:{_CONSONANT}|$))", "a"),
    (f"^({_CONSONANT}+)y", r"\1AI"),
    ("y(?![aeiouAEIOU])", "I"),
    *((vowel, vowel.lower()) for vowel in "EIOU"),
    ("@", "a"),
)
_LETTER_NAMES = str.maketrans(
    dict(
        zip(
            ascii_lowercase,
            (
                *("e", "bi", "si", "di", "i", "ef", "ji", "eC", "Ai", "je", "ke", "el", "em"),
                *("en", "o", "pi", "kyu", "Ar", "es", "ti", "yu", "vi", "dablyu", "eks", "vAi"),
                "zed",
            ),
            strict=True,
        )
    )
)


def as_indian(words: Sequence[str]) -> list[str]:
    """Read lower-case words as romanised Hindi, Kannada, Tamil and so on."""
    return _rewrite(words, (*_INDIAN, *_CONSONANTS))


def as_english(words: Sequence[str]) -> list[str]:
    """Read lower-case words by the commonest rules of English, with an Indian accent."""
    return _rewrite(words, (*_ENGLISH, *_CONSONANTS))


def as_letters(word: str) -> str:
    """Read a lower-case word as an acronym."""
    return word.replace("'", "").translate(_LETTER_NAMES)


def _rewrite(words: Sequence[str], rules: Sequence[tuple[str, str]]) -> list[str]:
    text = "".join(f"{word}\n" for word in words)
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text.split("\n")[:-1]
