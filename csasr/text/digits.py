"""Spoken numbers as digits: quantities, amounts, times, phone numbers and one-time passwords."""

import re
from collections.abc import Container, Iterator, Sequence
from decimal import Decimal

from csasr.results import Transcript, Word
from csasr.text.number_grammar import NumberGrammar
from csasr.text.number_words import UNITS, number_word
from csasr.text.numbers import NumberSpan, find_numbers
from csasr.text.word_lists import word_list

_, _COUNTED, _BEFORE_GIVE = (frozenset(words) for words in word_list("number_context"))
_RECIPIENTS = {"मुझे", "हमें", "उसे"}
_CODE_NAMES = {"otp", "ओटीपी", "pin", "पिन", "code", "कोड", "pincode", "cvv", "number", "नंबर"}
_CLOCK_AND_DATE = {"बजे", "baje", "तारीख", "tarikh", "tareekh"}
# People pause between the groups of a phone number, but not for longer than this, in seconds.
_MAX_PAUSE = 2.0
_QUANTITY = re.compile(r"([₹$£€]?)(\d+(?:\.\d+)?)(%?)")


def write_digits(transcript: Transcript, keep: Container[Word] = ()) -> Transcript:
    """Return the words with each number as one, which spans their times and has their least `conf`.

    A number word that may be something else stays a word: `एक बात`, `दे दो`, `no one`.

    Args:
        keep: Words that must not change.
    """
    written: list[Word] = []
    for phrase in transcript.phrases(_MAX_PAUSE):
        words, done = phrase.words, 0
        for start, end, value in _numbers(_candidates(words, keep)):
            said = words[start:end]
            conf = min(word.conf for word in said)
            written += words[done:start]
            written.append(Word(value, said[0].lang, said[0].start, said[-1].end, conf))
            done = end
        written += words[done:]
    return Transcript(tuple(written))


def _candidates(words: Sequence[Word], keep: Container[Word]) -> list[str]:
    """Return the words' texts, with an empty one for each that cannot be part of a number here."""
    texts = ["" if word in keep else word.word for word in words]
    grammar = NumberGrammar(tuple(texts))
    for at, word in enumerate(words):
        entry, before = grammar.entry(at), grammar.word(at - 1)
        if word.lang == "en" and entry.lang == "hi" and entry.kind == "small":
            texts[at] = ""
        if word.word == "दो" and before in _BEFORE_GIVE:
            following = grammar.entry(at + 1).kind == "scale"
            if before not in _RECIPIENTS or not (following or grammar.word(at + 1) in _COUNTED):
                # `दे दो सौ रुपये` asks for 100 or for 200: a guess could be a wrong amount.
                texts[at : at + 1 + following] = [""] * (1 + following)
    return texts


def _numbers(words: list[str]) -> Iterator[NumberSpan]:
    """Return the numbers to write, in order."""
    codes = list(_codes(words))
    rest = list(words)
    for start, end, _ in codes:
        rest[start:end] = [""] * (end - start)
    spans: list[NumberSpan] = []
    for span in find_numbers(rest):
        # An amount comes twice, and the second has its currency.
        spans[len(spans) - bool(spans and span.start < spans[-1].end) :] = [span]
    quantities = (
        span._replace(value=_grouped(span.value, words[span.start : span.end]))
        for span in spans
        if _is_plainly_a_number(span, NumberGrammar(words))
    )
    yield from sorted([*codes, *quantities])


def _codes(words: Sequence[str]) -> Iterator[NumberSpan]:
    """Find digits said singly, doubled or in pairs: six or more, or three after a code's name."""
    grammar, start = NumberGrammar(words), 0
    while start < len(words):
        end = start
        groups: list[str] = []
        while group := _digit_group(grammar, end, bool(groups)):
            end = group[0]
            groups.append(group[1])
        digits = "".join(groups)
        is_named = not _CODE_NAMES.isdisjoint(words[max(0, start - 4) : start])
        is_quantity = grammar.word(end) in UNITS or grammar.word(end) in _COUNTED
        if len(digits) >= (3 if is_named else 6) and not is_quantity:
            yield NumberSpan(start, end, digits)
        start = max(end, start + 1)


def _digit_group(grammar: NumberGrammar, at: int, inside: bool) -> tuple[int, str] | None:
    repeats = int(grammar.entry(at).value) if grammar.entry(at).kind == "repeat" else 1
    at += repeats > 1
    if grammar.word(at) == "oh" and (inside or repeats > 1):
        return at + 1, "0" * repeats
    count = grammar.count(at) if grammar.entry(at).kind == "small" else None
    if not count or count[1] % 1 or grammar.entry(count[0] - 1).ending:
        return None
    is_in_quantity = "scale" in (grammar.entry(at - 1).kind, grammar.entry(count[0]).kind)
    return None if is_in_quantity else (count[0], f"{count[1]:.0f}" * repeats)


def _is_plainly_a_number(span: NumberSpan, grammar: NumberGrammar) -> bool:
    if span.end > span.start + 1:
        return True
    entry, following = grammar.entry(span.start), grammar.word(span.end)
    if entry.ending:
        return entry.value >= 10
    if entry.kind in ("scale", "none"):
        return bool(entry.fused)
    if entry.value >= 10:
        return True
    # Two small numbers in a row are a guess: `दो तीन दिन`.
    if "small" in (grammar.entry(span.start - 1).kind, grammar.entry(span.end).kind):
        return False
    if following in _CLOCK_AND_DATE:
        return True
    is_also_give = entry.value == 2 and entry.lang == "hi"
    return following in _COUNTED if is_also_give else entry.value > 1


def _grouped(value: str, said: Sequence[str]) -> str:
    """Put commas in a quantity: the Indian way, unless it was said in millions or in dollars."""
    if value == "एक":
        return "1"
    scales = [n.value for n in map(number_word, said) if n and n.kind == "scale"]
    if not (quantity := _QUANTITY.fullmatch(value)) or not (scales or quantity[1]):
        return value
    currency, number, percent = quantity.groups()
    if currency and Decimal(number).as_tuple().exponent == -1:
        number += "0"
    whole, point, decimals = number.partition(".")
    is_western = currency not in ("", "₹") or not {"million", "billion"}.isdisjoint(said)
    # A bare number of four digits may be a year.
    if currency or len(whole) > 4:
        group = 3 if is_western else 2
        whole = re.sub(rf"(?<=\d)(?=(\d{{{group}}})*\d{{3}}$)", ",", whole)
    return currency + whole + point + decimals + percent
