"""The number words of other Indian languages, worked out from indic-numtowords' readings."""

from functools import cache
from typing import NamedTuple

from csasr.text.normalise import normalise

_READABLE = ("bn", "kn", "ta")
_SCALES = (100, 10**3, 10**5, 10**7)
_KANNADA_SCALES = {10**3: ("ಸಾವಿರ", "ಸಾವಿರದ"), 10**5: ("ಲಕ್ಷ", "ಲಕ್ಷದ"), 10**7: ("ಕೋಟಿ", "ಕೋಟಿ")}


class Numeral(NamedTuple):
    """A word for so many `times` a `scale`. A bare multiplier has 0 times."""

    times: int
    scale: int


def say_cardinal(number: int, lang: str) -> list[str]:
    """Return a number's normalised words, or none if the language or the size is unknown."""
    from indic_numtowords import num2words, supported_langs

    if lang not in supported_langs or number >= 10**9:
        return []
    if lang == "kn" and (number == 83 or number >= 1000 or (number > 100 and number % 100)):
        return _in_kannada(number)
    # The library gives Tamil's one and nine a long vowel in the eighties.
    return normalise(num2words(str(number), lang=lang).replace("ஓன்", "ஒன்"))


@cache
def numerals(lang: str) -> dict[str, Numeral]:
    """Return the words of a language's cardinals, in every form that they take inside one."""
    if lang not in _READABLE:
        return {}
    said = {number: say_cardinal(number, lang) for number in range(100)}
    words = {own[0]: Numeral(number, 1) for number, own in said.items() if len(own) == 1}
    if lang == "ta":
        words["ஒரு"] = Numeral(1, 1)  # As "one" is said before a multiplier.
    for number in range(21, 100):
        if len(said[number]) == 2:
            words.setdefault(said[number][0], Numeral(number - number % 10, 1))
    for scale in _SCALES:
        for count in range(1, 10 if scale == 100 else 100):
            # A multiplier may change its ending when more follows.
            for rest in 0, 5:
                own = say_cardinal(count * scale + rest, lang)
                own = own[: len(own) - bool(rest)]
                if own and own[-1] not in words:
                    is_apart = count == 1 or own[:-1] == said[count]
                    fused = count % 10 if len(own) > 1 else count
                    words[own[-1]] = Numeral(0 if is_apart else fused, scale)
    return words


def _in_kannada(number: int) -> list[str]:
    """Say in parts what the library gets wrong: 83, many hundreds, and round thousands."""
    if number == 83:
        return ["ಎಂಬತ್ಮೂರು"]
    scale = max(scale for scale in _SCALES if scale <= number)
    count, rest = divmod(number, scale)
    if scale == 100:
        return [say_cardinal(100 * count, "kn")[0].removesuffix("ು"), *say_cardinal(rest, "kn")]
    alone, before_more = _KANNADA_SCALES[scale]
    ending = [before_more, *say_cardinal(rest, "kn")] if rest else [alone]
    return [*say_cardinal(count, "kn"), *ending]
