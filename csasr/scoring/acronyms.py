"""English letters spelt out in Devanagari: ईएमआई is `emi`."""

import re
from string import ascii_lowercase

_NAMES = (
    "ए(?![फचलमनस](?![ा-्])|क्स)",
    "बी", "सी", "डी", "ई", "एफ", "जी", "एच", "आ[ईइ]", "जे", "के", "एल", "एम", "एन", "ओ", "पी",
    "क्यू", "आर", "एस", "टी", "यू", "व्ही|वी", "डब्?ल्?यू", "एक्स", "वा[ईइय]", "जेड|जैड",
)  # fmt: skip
# A name can't end before a vowel sign: एसी is A C, and does not start with S.
_NAME = re.compile("(?:" + "|".join(f"({name})" for name in _NAMES) + ")(?![ा-्ं])")


def spelt_letters(word: str) -> str:
    """Return the letters that a word names one by one, or "" if it is not made of their names."""
    letters, position = "", 0
    while (name := _NAME.match(word, position)) and name.lastindex:
        letters += ascii_lowercase[name.lastindex - 1]
        position = name.end()
    return letters if position == len(word) else ""
