"""The one normaliser, shared by training, language models and scoring.

docs/text.md lists its rules.
"""

import html
import re
import unicodedata
from itertools import chain

import regex

from csasr.text.annotations import ANNOTATION, UNINTELLIGIBLE, meaning
from csasr.text.memo import memo
from csasr.text.scripts import script_of, split_scripts

__all__ = ["UNINTELLIGIBLE", "normalise", "script_of", "unknown_tags"]

_RUPEE_SIGNS = ("₹", "rs", "inr", "रु", "रू", "ரூ", "ರೂ")
_CURRENCIES = dict.fromkeys(_RUPEE_SIGNS, "₹") | {"$": "$", "£": "£", "€": "€"}
_SIGNS = frozenset("₹$£€%")
_UNITS = _SIGNS.union(_CURRENCIES)
_QUANTITY = r"(?<!\S)(?P<quantity>[0-9]+(?:\.[0-9]+)?)(?!\S)"
_CURRENCY = rf"(?<!\S)(?P<unit>{'|'.join(map(re.escape, _CURRENCIES))})(?!\S)"
_PERCENTAGE = re.compile(f"{_QUANTITY} %")
_AMOUNTS = re.compile(f"{_CURRENCY} {_QUANTITY}"), re.compile(f"{_QUANTITY} {_CURRENCY}")

# Most tokens: ASCII letters or Devanagari syllables that no rule changes, then perhaps a stop.
_CONSONANT, _HALF = "[क-नप-रलव-ह]", "[क-घच-झट-ढत-धप-भयरलव-ह]्"
_SYLLABLE = f"(?:(?:{_HALF})*{_CONSONANT}[ा-ृेैॉोौ]?|[अ-ऊएऐऑओऔ])ं?"
_PLAIN = re.compile(f"([a-zA-Z]+|(?:{_SYLLABLE})+)[.,?!।]*")
# Left in text that was copied from a web page or a terminal.
_ENTITY = re.compile(
    r"&(#[0-9]{1,7}|#x[0-9a-fA-F]{1,6}|nbsp|amp|lt|gt|quot|apos|[lr][sd]quo|[mn]dash|hellip|zwn?j);"
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Default_Ignorable_Code_Point}]")
_APOSTROPHE = regex.compile("[’‘ʼ`´]")
_FOREIGN_DIGIT = regex.compile(r"[^\P{Nd}0-9]")
_INITIALS = regex.compile(r"(?<![\p{L}'])[a-z](\.[a-z])+(?![\w'])")
_E_PREFIX = regex.compile(r"(?<![\w'‐-])(e|ई)[‐-](?=\p{L})")
_PART = regex.compile(
    r"""(?P<number>
        (?:[01]?\d|2[0-4]):[0-5]\d(?!\d)
      | \d+(?:st|nd|rd|th|व(?:ा[ंँ]?|ीं?|ें?)|ल[ाीे]|र[ाीे]|थ[ाीे]|ठ[ाीे])(?![\p{L}\p{M}])
      | (?<=\d\.)\d+
      | (?:\d{1,3}(?:,\d{2,3})*,\d{3}(?!\d)|\d+)(?:\.\d+(?!\.?\d))?
    )
    | (?P<sign>[₹$£€%&])
    | (?P<letters>[\p{L}\p{M}]+(?:'[\p{L}\p{M}]+)*)""",
    regex.VERBOSE,
)


def normalise(text: str) -> list[str]:
    """Return the words of a text: lower case, one script each, without punctuation or noise tags.

    A written number stays one word, and speech that could not be made out is `UNINTELLIGIBLE`.

    >>> normalise("[noise] Rs. 5,000 का E-mail, ज़रूर।")
    ['₹5000', 'का', 'email', 'जरूर']
    """
    tokens = ANNOTATION.sub(_replace_annotation, text).split()
    words = list(chain.from_iterable(map(token_words, tokens)))
    return words if _UNITS.isdisjoint(words) else _attach_units(words)


def unknown_tags(text: str) -> list[str]:
    """Return the bracketed tags that `normalise` drops without knowing what they mean."""
    return [tag for tag in ANNOTATION.findall(text) if meaning(tag) is None]


@memo
def token_words(token: str) -> tuple[str, ...]:
    """Return the words and unit signs in a stretch of text that has no white space."""
    if token == UNINTELLIGIBLE:
        return (token,)
    if plain := _PLAIN.fullmatch(token):
        return (plain[1].lower(),)
    token = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _COLOUR.sub("", token))
    token = token.replace("ত্\u200d", "ৎ")  # Before Unicode gave this letter a code of its own.
    token = _INVISIBLE.sub("", _APOSTROPHE.sub("'", token.replace("™", "")))
    token = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", token).lower())
    token = _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], 0)), token)
    token = _INITIALS.sub(lambda initials: initials[0].replace(".", ""), token)
    words: list[str] = []
    for part in _PART.finditer(_E_PREFIX.sub(r"\1", token)):
        if part["letters"]:
            words += split_scripts(part[0])
        else:
            words.append(part[0].replace(",", "").replace("ँ", "ं").replace("&", "and"))
    return tuple(words)


def _replace_annotation(match: re.Match[str]) -> str:
    text = meaning(match[0]) or ""
    if text == match[0] and text != UNINTELLIGIBLE:
        text = ANNOTATION.sub(_replace_annotation, text[1:-1])
    return f" {text} "


def _attach_units(words: list[str]) -> list[str]:
    """Join `%` to the quantity before it, and a currency to the one after it or else before it."""
    text = _PERCENTAGE.sub(r"\1%", " ".join(words))
    text = " ".join(word for word in text.split() if word != "%")
    for amount in _AMOUNTS:
        text = amount.sub(lambda match: _CURRENCIES[match["unit"]] + match["quantity"], text)
    return [word for word in text.split() if word not in _SIGNS]
