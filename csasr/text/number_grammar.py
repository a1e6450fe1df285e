"""The grammar of numbers as they are said, or written with digits."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from csasr.text.number_words import HINDI_ORDINAL_STEMS, NumberWord, number_word
from csasr.text.written_numbers import MAX_DIGITS, WRITTEN

_O_CLOCK = ("बजे", "baje")
_TENS_APART = ("en", "ta")  # The others have one word for each number below 100.
_NO_WORD = NumberWord("none", Decimal(0), "")


class _Term(NamedTuple):
    value: Decimal
    scale: Decimal


class NumberGrammar:
    """Rules over one sentence's normalised words.

    Each takes a position, and returns the position after its match and the match's value.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def entry(self, at: int) -> NumberWord:
        return number_word(self.word(at)) or _NO_WORD

    def number(self, start: int) -> tuple[int, Decimal | str] | None:
        """Any number: a quantity, or the canonical form of a code, time or ordinal."""
        if found := self._digit_string(start) or self._written(start) or self._pair(start):
            return found
        if not (cardinal := self._cardinal(start)):
            return None
        end, value = cardinal
        if ending := self.entry(end - 1).ending:
            return end, _ordinal(int(value), ending)
        if self.word(end) in _O_CLOCK and value < 24:
            return end, _time(value // 1, value % 1 * 60)
        return cardinal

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
        small = self._below_hundred(at)
        return small and self._with_fraction(*small)

    def _with_fraction(self, end: int, value: Decimal) -> tuple[int, Decimal]:
        if self.entry(end - 1).ending:
            return end, value
        if tuple(self.words[end : end + 3]) == ("and", "a", "half"):
            return end + 3, value + Decimal("0.5")
        if self.entry(end).kind == "point" and self._digit(end + 1):
            end, decimals = self._digits(end + 1)
            return end, value + Decimal(f"0.{decimals}")
        return end, value

    def _below_hundred(self, at: int) -> tuple[int, Decimal] | None:
        first, second = self.entry(at), self.entry(at + 1)
        if first.kind != "small":
            return None
        is_compound = first.lang == second.lang and first.lang in _TENS_APART
        is_tens = is_compound and first.value in range(20, 100, 10) and not first.ending
        if is_tens and second.kind == "small" and 0 < second.value < 10:
            return at + 2, first.value + second.value
        return at + 1, first.value

    def _cardinal(self, start: int) -> tuple[int, Decimal] | None:
        """Counts times falling multipliers, summed. A rising one multiplies the smaller terms."""
        terms: list[_Term] = []
        end = start
        while not (terms and self.entry(end - 1).ending):
            at = end + bool(terms and self.word(end) == "and")
            count = self.count(at)
            if terms and count and (self.word(at)[0] in "₹$£€" or self.word(at)[-1] == "%"):
                break
            after, value = count or (end, self._implied_count(end, bool(terms)))
            if self.entry(after).kind != "scale" or (count and self.entry(after - 1).ending):
                if count and (not terms or 0 < value < terms[-1].scale):
                    return after, value + sum(term.value for term in terms)
                break
            scale, fused = self.entry(after).value, self.entry(after).fused
            if count and fused and (value % 10 or fused > 9 or scale == 100):
                return after, value + sum(term.value for term in terms)
            value += fused
            larger = [term for term in terms if term.scale >= scale]
            value = (value + sum(term.value for term in terms[len(larger) :])) * scale
            if larger and not 0 < value < larger[-1].scale:
                break
            terms, end = [*larger, _Term(value, scale)], after + 1
        return self._with_fraction(end, Decimal(sum(t.value for t in terms))) if terms else None

    def _implied_count(self, at: int, follows_terms: bool) -> Decimal:
        """After other terms, a bare `thousand` multiplies them, where Tamil's stands for 1,000."""
        entry = self.entry(at)
        return Decimal(not entry.fused and not (follows_terms and entry.lang in ("en", "hi")))

    def _digit(self, at: int) -> str:
        word, entry = self.word(at), self.entry(at)
        if entry.kind == "small" and entry.value < 10 and not entry.ending:
            return str(entry.value)
        return "0" if word == "oh" else word if len(word) == 1 and word.isdecimal() else ""

    def _digits(self, at: int) -> tuple[int, str]:
        digits = ""
        while True:
            repeats = int(self.entry(at).value) if self.entry(at).kind == "repeat" else 1
            if not (digit := self._digit(at + (repeats > 1))):
                return at, digits
            at, digits = at + 1 + (repeats > 1), digits + digit * repeats

    def _digit_string(self, start: int) -> tuple[int, str] | None:
        """A code: three or more digits said one by one, or eight or more written in groups."""
        end = start
        while self.word(end).isdecimal() and len(self.word(end)) > 2:
            end += 1
        digits = "".join(self.words[start:end])
        if end > start + 1 and len(digits) >= 8:
            return end, digits
        end, digits = self._digits(start)
        is_code = len(digits) > 2 or (len(digits) == 2 and digits[0] == "0")
        return (end, digits) if is_code and self.entry(end).kind != "scale" else None

    def _written(self, at: int) -> tuple[int, str] | None:
        """One written word that is no quantity: `10:30`, `21st`, `007`."""
        if not (written := WRITTEN.fullmatch(self.word(at))):
            return None
        whole = written["whole"]
        if len(whole) > MAX_DIGITS or (written[0] == whole != "0" and whole[0] == "0"):
            return at + 1, written[0]
        if written["minutes"]:
            return at + 1, _time(Decimal(whole), Decimal(written["minutes"]))
        return (at + 1, _ordinal(int(whole), written["ending"])) if written["ending"] else None

    def _pair(self, start: int) -> tuple[int, str] | None:
        """A time or a year: `ten thirty`, `nineteen oh five`, `दस बजकर बीस मिनट`."""
        first = self._below_hundred(start)
        if not first or self.entry(first[0] - 1).ending:
            return None
        linked = self.word(first[0]) in ("oh", "बजकर", "bajkar")
        second = self._below_hundred(first[0] + linked)
        if not second or self.entry(second[0]).kind == "scale" or self.entry(second[0] - 1).ending:
            return None
        (_, head), (end, tail) = first, second
        english = self.entry(start).lang == self.entry(end - 1).lang == "en"
        if english and 13 <= head <= 20 and (linked or tail >= 10):
            return end, str(100 * head + tail)
        if 1 <= head <= 12 and tail < 60 and (linked or (english and tail >= 10)):
            return end + (self.word(end) in ("मिनट", "minute")), _time(head, tail)
        return (end, _time(head, tail)) if self.word(end) in _O_CLOCK and 12 < tail < 60 else None


def _time(hour: Decimal, minutes: Decimal) -> str:
    return f"{hour:.0f}:{minutes:02.0f}" if minutes else f"{hour:.0f}"


def _ordinal(number: int, ending: str) -> str:
    """English has one ordinal for a value, and Hindi one for each ending's vowel."""
    if ending.isascii():
        last = 0 if 10 < number % 100 < 14 else number % 10
        return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(last, "th")
    if number in HINDI_ORDINAL_STEMS:
        return f"{number}{HINDI_ORDINAL_STEMS[number][0][-1]}{ending[1]}"
    return f"{number}व{ending[1]}ं"
