"""Find the numbers in a sentence, written or said, and give each a value that can be compared."""

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from csasr.text.number_words import HINDI_ORDINAL_STEMS, UNITS, NumberWord, number_word
from csasr.text.word_lists import word_list
from csasr.text.written_numbers import MAX_DIGITS, WRITTEN, is_written_number, readings

__all__ = ["NumberSpan", "find_numbers", "is_written_number", "readings"]

_HOMOGRAPHS, _COUNTED, _VERB_STEMS = (frozenset(words) for words in word_list("number_context"))
_O_CLOCK = frozenset(["बजे", "baje"])
_NO_WORD = NumberWord("point", Decimal(0), "")


class NumberSpan(NamedTuple):
    """`words[start:end]` is one number, with its unit if it has one.

    Attributes:
        value: Such as "2500", "2.5%", "$5", "0091", "10:30", "10th" or "10वीं". Rupees go
            unmarked, as speakers often leave them unsaid.
    """

    start: int
    end: int
    value: str


def find_numbers(words: Sequence[str]) -> list[NumberSpan]:
    """Return the numbers among normalised words, in order and without overlaps.

    A word that is usually something else (`do`, `saath`, `tera`) counts only inside a longer number
    or before something that is counted (`saath rupaye`).
    """
    spans: list[NumberSpan] = []
    for start in [index for index, word in enumerate(words) if _may_start(word)]:
        if spans and start < spans[-1].end:
            continue
        sentence = _Sentence(words)
        found = sentence.digit_string(start) or sentence.amount(start)
        if found and not sentence.is_ordinary(start, found[0]):
            article = start and words[start - 1] == "a" and sentence.entry(start).kind == "scale"
            spans.append(NumberSpan(start - bool(article), *found))
    return spans


@lru_cache(maxsize=1 << 17)
def _may_start(word: str) -> bool:
    return number_word(word) is not None or is_written_number(word)


def _plain(value: Decimal) -> str:
    return f"{value.normalize():f}"


def _time(hour: Decimal, minutes: Decimal) -> str:
    return f"{hour:.0f}:{minutes:02.0f}" if minutes else f"{hour:.0f}"


class _Sentence:
    """A parser's rules. Each takes a position, and gives the position after a match and a value."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def entry(self, at: int) -> NumberWord:
        return number_word(self.word(at)) or _NO_WORD

    def is_ordinary(self, start: int, end: int) -> bool:
        words = self.words[start:end]
        if self.word(end) in _COUNTED:
            return False
        if words[0] == "दो" and len(words) == 1:
            return self.word(start - 1) in _VERB_STEMS
        return len(words) < 4 and _HOMOGRAPHS.issuperset(words)

    def digit(self, at: int) -> str:
        word, entry = self.word(at), self.entry(at)
        if entry.kind == "small" and entry.value < 10 and not entry.ending:
            return str(entry.value)
        return "0" if word == "oh" else word if len(word) == 1 and word.isdecimal() else ""

    def digits(self, at: int) -> tuple[int, str]:
        digits = ""
        while True:
            count = int(self.entry(at).value) if self.entry(at).kind == "repeat" else 1
            digit = self.digit(at + (count > 1))
            if not digit:
                return at, digits
            at, digits = at + 1 + (count > 1), digits + digit * count

    def digit_string(self, start: int) -> tuple[int, str] | None:
        """A code or telephone number: digits said one by one, or written in groups."""
        end = start
        while self.word(end).isdecimal() and len(self.word(end)) > 2:
            end += 1
        digits = "".join(self.words[start:end])
        if len(digits) < 8:
            end, digits = self.digits(start)
            if self.entry(end).kind == "scale" or (len(digits) < 3 and digits[:1] != "0"):
                return None
        return (end, digits) if len(digits) > 1 else None

    def below_hundred(self, at: int) -> tuple[int, Decimal] | None:
        entry, following = self.entry(at), self.entry(at + 1)
        if entry.kind != "small":
            return None
        is_tens = entry.lang == "en" and entry.value >= 20 and not entry.ending
        if is_tens and (following.kind, following.lang) == ("small", "en"):
            if 0 < following.value < 10:
                return at + 2, entry.value + following.value
        return at + 1, entry.value

    def count(self, at: int) -> tuple[int, Decimal] | None:
        """What may stand before a multiplier: `25`, `twenty five`, `साढ़े तीन`, `two point five`."""
        entry, written = self.entry(at), WRITTEN.fullmatch(self.word(at))
        if written and not (written["minutes"] or written["ending"]):
            return at + 1, Decimal(f"{written['whole']}.{written['decimals'] or 0}")
        if entry.kind == "fraction":
            return at + 1, entry.value
        if entry.kind == "offset":
            if self.entry(at + 1).kind == "scale" or self.word(at + 1) in _O_CLOCK:
                return at + 1, 1 + entry.value
            whole = self.count(at + 1) if self.entry(at + 1).kind != "offset" else None
            return whole and (whole[0], whole[1] + entry.value)
        small = self.below_hundred(at)
        if small and not self.entry(small[0] - 1).ending:
            end, value = small
            if tuple(self.words[end : end + 3]) == ("and", "a", "half"):
                return end + 3, value + Decimal("0.5")
            if self.entry(end).kind == "point" and self.entry(end).lang and self.digit(end + 1):
                end, decimals = self.digits(end + 1)
                return end, value + Decimal(f"0.{decimals}")
        return small

    def cardinal(self, start: int) -> tuple[int, Decimal] | None:
        """A sum of counts times falling multipliers; a rising one multiplies the sum so far."""
        terms: list[tuple[Decimal, Decimal]] = []  # Each term's value and its multiplier.
        end = start
        while not (terms and self.entry(end - 1).ending):
            at = end + bool(terms and self.word(end) == "and")
            count = self.count(at)
            if terms and count and (self.word(at)[0] in "₹$£€" or self.word(at)[-1] == "%"):
                break
            after, value = count or (end, Decimal(0 if terms else 1))
            if self.entry(after).kind != "scale" or (count and self.entry(after - 1).ending):
                if count and (not terms or (value < terms[-1][1] and not self.gives(at))):
                    terms.append((value, Decimal(1)))
                    end = after
                break
            scale = self.entry(after).value
            larger = [term for term in terms if term[1] >= scale]
            value = (value + sum(term[0] for term in terms[len(larger) :])) * scale
            if larger and not 0 < value < larger[-1][1]:
                break
            terms, end = [*larger, (value, scale)], after + 1
        if terms and terms[-1][1] > 1 and self.entry(end).kind == "point" and self.entry(end).lang:
            if self.digit(end + 1):
                end, decimals = self.digits(end + 1)
                terms.append((Decimal(f"0.{decimals}"), Decimal(1)))
        return (end, sum((term[0] for term in terms), Decimal(0))) if terms else None

    def gives(self, at: int) -> bool:
        """Whether this is a last word that only looks like a number: `paanch sau tera hai`."""
        word = self.word(at)
        return word in _HOMOGRAPHS and word != "do" and self.word(at + 1) not in {*UNITS, ""}

    def pair(self, start: int) -> tuple[int, str] | None:
        """A time or a year: `ten thirty`, `nineteen oh five`, `दस बजकर बीस मिनट`."""
        first = self.below_hundred(start)
        if not first or self.entry(start).ending:
            return None
        linked = self.word(first[0]) in ("oh", "बजकर", "bajkar")
        second = self.below_hundred(first[0] + linked)
        if not second or self.entry(second[0]).kind == "scale" or self.entry(second[0] - 1).ending:
            return None
        (_, head), (end, tail) = first, second
        english = self.entry(start).lang == self.entry(end - 1).lang == "en"
        if english and 13 <= head <= 20 and (linked or tail >= 10):
            return end, _plain(100 * head + tail)
        if 1 <= head <= 12 and tail < 60 and (linked or (english and tail >= 10)):
            return end + (self.word(end) in ("मिनट", "minute")), _time(head, tail)
        return (end, _time(head, tail)) if self.word(end) in _O_CLOCK and 12 < tail < 60 else None

    def amount(self, start: int) -> tuple[int, str] | None:
        written = WRITTEN.fullmatch(self.word(start))
        if written and len(written["whole"]) > MAX_DIGITS:
            return start + 1, written[0]
        if written and written["minutes"]:
            return start + 1, _time(Decimal(written["whole"]), Decimal(written["minutes"]))
        if written and written["ending"]:
            return start + 1, _ordinal(Decimal(written["whole"]), written["ending"])
        if written and written[0].isdecimal() and written[0] != "0" and written[0][0] == "0":
            return start + 1, written[0]
        if pair := self.pair(start):
            return pair
        if not (cardinal := self.cardinal(start)):
            return None
        end, value = cardinal
        if ending := self.entry(end - 1).ending:
            return end, _ordinal(value, ending)
        if self.word(end) in _O_CLOCK and not written:
            return end, _time(value // 1, value % 1 * 60)
        sign = (written["currency"] or written["percent"] or "") if written else ""
        if self.word(end) in UNITS and sign in ("", UNITS[self.word(end)]):
            end, sign = end + 1, UNITS[self.word(end)]
            paise = self.count(end + (self.word(end) == "and")) if sign == "₹" else None
            if paise and self.word(paise[0]) in ("पैसे", "paise"):
                end, value = paise[0] + 1, value + paise[1] / 100
        elif (self.word(end), self.word(end + 1)) == ("per", "cent"):
            end, sign = end + 2, "%"
        return end, _plain(value) + sign if sign == "%" else sign.strip("₹") + _plain(value)


def _ordinal(value: Decimal, ending: str) -> str:
    """English has one ordinal for a value, and Hindi one for each ending's vowel."""
    number = int(value)
    if ending.isascii():
        last = 0 if 10 < number % 100 < 14 else number % 10
        return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(last, "th")
    if number in HINDI_ORDINAL_STEMS:
        return f"{number}{HINDI_ORDINAL_STEMS[number][0][-1]}{ending[1]}"
    return f"{number}व{ending[1]}ं"
