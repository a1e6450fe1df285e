"""Find the numbers in a sentence, written or said, and give each a value that can be compared."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from csasr.text.number_grammar import NumberGrammar
from csasr.text.number_words import UNITS, number_word
from csasr.text.word_lists import word_list
from csasr.text.written_numbers import WRITTEN, is_written_number, readings

__all__ = ["NumberSpan", "find_numbers", "is_written_number", "readings"]

_HOMOGRAPHS, _COUNTED, _VERB_STEMS = (frozenset(words) for words in word_list("number_context"))
_ARTICLE = "एक"


class NumberSpan(NamedTuple):
    """`words[start:end]` has a value: "2500", "₹2500", "2.5%", "0091", "10:30", "10th", "10वीं"."""

    start: int
    end: int
    value: str


def find_numbers(words: Sequence[str]) -> list[NumberSpan]:
    """Return the numbers among normalised words, in order. Spans with one value say the same.

    An amount of money comes twice, bare and then with its currency. So `₹500` equals both `पांच सौ`
    and `पांच सौ रुपये`, but those two still differ by a word.

    A word that is usually something else (`do`, `saath`, `tera`) counts only inside a longer number
    or before something that is counted. A lone `एक` is also "a": it equals `1`, but not `one`.
    """
    return list(_numbers_in(tuple(words)))


@lru_cache(maxsize=256)  # An oracle asks again of its reference and of each of its rivals.
def _numbers_in(words: tuple[str, ...]) -> list[NumberSpan]:
    spans: list[NumberSpan] = []
    for start in [index for index, word in enumerate(words) if _may_start(word)]:
        if not spans or start >= max(span.end for span in spans[-2:]):
            spans += _spans_at(NumberGrammar(words), start)
    return spans


@lru_cache(maxsize=1 << 17)
def _may_start(word: str) -> bool:
    return number_word(word) is not None or is_written_number(word)


def _spans_at(sentence: NumberGrammar, start: int) -> Iterator[NumberSpan]:
    found = sentence.number(start)
    if not found or _is_ordinary(sentence, start, found[0]):
        return
    end, value = found
    written = WRITTEN.fullmatch(sentence.word(start))
    lone = sentence.word(start) if end == start + 1 else ""
    start -= sentence.word(start - 1) == "a" and sentence.entry(start).kind == "scale"
    if not (written and written["percent"]):
        yield NumberSpan(start, end, _ARTICLE if lone in (_ARTICLE, "ek") else _plain(value))
    if lone == "1":
        yield NumberSpan(start, end, _ARTICLE)
    if isinstance(value, Decimal):
        sign = (written["currency"] or written["percent"] or "") if written else ""
        yield from _with_unit(sentence, start, end, value, sign)


def _with_unit(
    sentence: NumberGrammar, start: int, end: int, value: Decimal, sign: str
) -> Iterator[NumberSpan]:
    named = UNITS.get(sentence.word(end))
    if named and sign in ("", named):
        end, sign = end + 1, named
        paise = sentence.count(end + (sentence.word(end) == "and")) if sign == "₹" else None
        if paise and sentence.word(paise[0]) in ("पैसे", "paise"):
            end, value = paise[0] + 1, value + paise[1] / 100
    elif (sentence.word(end), sentence.word(end + 1)) == ("per", "cent"):
        end, sign = end + 2, "%"
    elif sentence.word(start - 1) in ("rupees", "rs") and not sign:
        start, sign = start - 1, "₹"
    if sign:
        yield NumberSpan(start, end, f"{_plain(value)}%" if sign == "%" else sign + _plain(value))


def _is_ordinary(sentence: NumberGrammar, start: int, end: int) -> bool:
    if sentence.word(end) in _COUNTED or sentence.word(end) in UNITS:
        return False
    if (sentence.word(start), end) == ("दो", start + 1):
        return sentence.word(start - 1) in _VERB_STEMS
    return end - start < 4 and _HOMOGRAPHS.issuperset(sentence.words[start:end])


def _plain(value: Decimal | str) -> str:
    return value if isinstance(value, str) else f"{value.normalize():f}"
