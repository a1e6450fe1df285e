"""The ways in which a number that is written with digits may be said."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from csasr.text.indic_numbers import say_cardinal
from csasr.text.number_words import (
    ENGLISH_CARDINALS,
    ENGLISH_ORDINALS,
    HINDI,
    HINDI_ORDINAL_STEMS,
    UNIT_NAMES,
)

WRITTEN = re.compile(
    r"(?P<currency>[₹$£€])?(?P<whole>[0-9]+)"
    r"(?:\.(?P<decimals>[0-9]+)|:(?P<minutes>[0-9]{2})|(?P<ending>st|nd|rd|th|[वलरथठ][ाीे]ं?))?"
    r"(?P<percent>%)?"
)
MAX_DIGITS = 12  # A longer number is only ever said digit by digit.

_SCALES = {
    "en": {10**7: "crore", 10**5: "lakh", 1000: "thousand", 100: "hundred"},
    "hi": {10**7: "करोड़", 10**5: "लाख", 1000: "हजार", 100: "सौ"},
}
_WESTERN_SCALES = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}


def is_written_number(word: str) -> bool:
    """Tell whether a normalised word is a number, amount, percentage, time or ordinal in digits."""
    return WRITTEN.fullmatch(word) is not None


def readings(word: str, lang: str) -> list[list[str]]:
    """Return the ways to say a normalised written number, likeliest first; else the word itself.

    Hindi is in Devanagari. An ordinal is said in the language of its ending. Other Indian languages
    have their own cardinals and digits, and English stands in for whatever is missing.

    >>> [" ".join(words) for words in readings("₹2500", "hi")[:3]]
    ['ढाई हजार रुपये', 'दो हजार पांच सौ रुपये', 'पच्चीस सौ रुपये']
    """
    return [reading.split() for reading in _readings(word, lang)]


@lru_cache(maxsize=1 << 14)
def _readings(word: str, lang: str) -> Sequence[str]:
    match = WRITTEN.fullmatch(word)
    if not match:
        return [word]
    whole, decimals, sign = match["whole"], match["decimals"], match["currency"] or match["percent"]
    if len(whole) > MAX_DIGITS:
        said = list(_digits(whole, lang))
    elif match["ending"]:
        return [_ordinal(int(whole), match["ending"])]
    elif match["minutes"]:
        said = list(_times(int(whole), int(match["minutes"]), lang))
    elif sign or decimals:
        said = list(_cardinals(int(whole), lang))
    else:
        said = list(_bare_number(whole, lang))
    if decimals and not (sign and set(decimals) == {"0"}):
        said = list(_with_decimals(said[0], whole, decimals, lang))
    if sign:
        said = list(_with_unit(said, match, lang))
    return list(dict.fromkeys(said))


def _cardinal(number: int, lang: str, scales: dict[int, str] | None = None) -> str:
    if lang not in _SCALES:
        return " ".join(say_cardinal(number, lang) or [_cardinal(number, "en")])
    for scale, name in (scales or _SCALES[lang]).items():
        if number >= scale:
            count, rest = (_cardinal(part, lang, scales) for part in divmod(number, scale))
            return f"{count} {name} {rest}" if number % scale else f"{count} {name}"
    if lang == "hi":
        return HINDI[number][0]
    tens, units = ENGLISH_CARDINALS.get(number - number % 10), ENGLISH_CARDINALS[number % 10]
    return ENGLISH_CARDINALS.get(number) or f"{tens} {units}"


def _cardinals(number: int, lang: str) -> Iterator[str]:
    plain = _cardinal(number, lang)
    if lang == "hi":
        scale = next((scale for scale in _SCALES[lang] if number >= scale), 0)
        quarters = _quarters(4 * number // scale) if scale and 4 * number % scale == 0 else ""
        short = [f"{quarters} {_SCALES[lang][scale]}".replace("सवा एक", "सवा")] if quarters else []
        usual = quarters in ("डेढ़", "ढाई") or (quarters.startswith("साढ़े") and number < 10**4)
        bare = ["सौ"] if number == 100 else []
        yield from [*short, plain] if usual else [*bare, plain, *short]
    else:
        yield plain
    if lang in _SCALES and 1100 <= number < 10**4 and number % 1000 >= 100:
        yield _cardinal(number, lang, {100: _SCALES[lang][100]})
    if lang == "hi" and number in _SCALES[lang]:
        yield _SCALES[lang][number]
    if lang == "en":
        if number > 100 and number % 100:
            yield f"{_cardinal(number - number % 100, lang)} and {_cardinal(number % 100, lang)}"
        if number >= 10**5:
            yield _cardinal(number, lang, _WESTERN_SCALES)
        if number in _SCALES[lang]:
            yield f"a {_SCALES[lang][number]}"


def _quarters(count: int) -> str:
    """Return Hindi's words for so many quarters, or "" for a whole number or less than one."""
    whole, rest = divmod(count, 4)
    if not rest or not 1 <= whole < 99:
        return ""
    if count in (6, 10):
        return "डेढ़" if count == 6 else "ढाई"
    return f"{('सवा', 'साढ़े', 'पौने')[rest - 1]} {HINDI[whole + (rest == 3)][0]}"


def _digits(digits: str, lang: str) -> Iterator[str]:
    names = [_cardinal(int(digit), lang) for digit in digits]
    yield " ".join(names)
    if lang == "hi":
        yield " ".join(names).replace("शून्य", "जीरो")
    if lang == "en":
        runs = ((name, len(list(run))) for name, run in groupby(names))
        words = ({2: ["double", w], 3: ["triple", w]}.get(count, [w] * count) for w, count in runs)
        yield " ".join(" ".join(run) for run in words)


def _bare_number(digits: str, lang: str) -> Iterator[str]:
    number = int(digits)
    if (len(digits) > 1 and digits[0] == "0") or (len(digits) > 5 and not digits.endswith("000")):
        yield from _digits(digits, lang)
    elif 1900 < number < 2000 and lang == "hi":
        yield _cardinal(number, lang, {100: "सौ"})
    elif (1910 <= number < 2000 or 2010 <= number < 2100) and lang == "en":
        yield f"{_cardinal(number // 100, lang)} {_cardinal(number % 100, lang)}"
    yield from _cardinals(number, lang)
    if len(digits) > 2:
        yield from _digits(digits, lang)


def _with_decimals(said: str, whole: str, decimals: str, lang: str) -> Iterator[str]:
    after = next(_digits(decimals, lang))
    if lang == "hi":
        rest = {"25": 1, "5": 2, "75": 3}.get(decimals.rstrip("0"))
        if rest and len(whole) <= 2 and (quarters := _quarters(4 * int(whole) + rest)):
            yield quarters
        yield f"{said} दशमलव {after}"
    yield f"{said} point {after}"


def _with_unit(said: Sequence[str], match: re.Match[str], lang: str) -> Iterator[str]:
    sign, decimals = match["currency"] or "%", match["decimals"] or ""
    names = UNIT_NAMES[sign]
    name = names.get(lang, names["en"])
    if sign == "₹" and len(decimals) == 2 and decimals != "00":
        rupees, paise = _readings(sign + match["whole"], lang)[0], _cardinal(int(decimals), lang)
        yield f"{rupees} {paise} {'पैसे' if lang == 'hi' else 'paise'}"
    if match["whole"] == "1" and not decimals:
        name = "रुपया" if name == "रुपये" else name.removesuffix("s")
    yield from (f"{words} {name}" for words in said)
    if sign != "%":
        yield from said
    elif lang == "hi":
        yield from (f"{words} percent" for words in said)


def _times(hour: int, minutes: int, lang: str) -> Iterator[str]:
    hours, past = _cardinal(hour, lang), _cardinal(minutes, lang)
    if not minutes:
        yield hours
    elif lang == "hi":
        if minutes % 15 == 0 and (quarters := _quarters(4 * hour + minutes // 15)):
            yield quarters
        yield from (f"{hours} {past}", f"{hours} बजकर {past} मिनट")
    else:
        yield f"{hours} oh {past}" if minutes < 10 and lang == "en" else f"{hours} {past}"


def _ordinal(number: int, ending: str) -> str:
    if ending.isascii():
        *words, last = _cardinal(number, "en").split()
        value = next(value for value, name in ENGLISH_CARDINALS.items() if name == last)
        return " ".join([*words, ENGLISH_ORDINALS[value]])
    if number in HINDI_ORDINAL_STEMS:
        return HINDI_ORDINAL_STEMS[number][0] + ending[1]
    return f"{next(_cardinals(number, 'hi'))}व{ending[1]}ं"
