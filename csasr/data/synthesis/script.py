"""From a line of any domain text to the words that a speaker says."""

import calendar
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from csasr.data.synthesis.corpus import UnspeakableError
from csasr.lm.classes import CLASS_TAG
from csasr.text.model_files import load_model
from csasr.text.normalise import UNINTELLIGIBLE, normalise, unknown_tags
from csasr.text.scripts import DEVANAGARI, LATIN, NUMERIC, SCRIPT_LANGUAGES, script_of
from csasr.text.spoken import spoken_readings
from csasr.text.tagged_word import TaggedWord
from csasr.text.transliterate import to_devanagari
from csasr.text.word_evidence import WordEvidence

KOKORO_SCRIPTS = (DEVANAGARI, LATIN)
_MAX_WORD = 40  # Letters.
_MAX_SENTENCE = 200  # Letters, about 13 seconds of speech.
_LETTERS_PER_DIGIT = 9
_MARK = regex.compile(r"([,;:.?!।॥|])\W*$")
_MARKS = {";": ",", ":": ",", "।": ".", "॥": ".", "|": "."}
_ABBREVIATION = regex.compile(r"(?i)(rs|mrs?|ms|dr|no|st|रु|डॉ|(\p{Latn}\.)*\p{Latn})\.")

# Acronyms that chat writes in small letters, and words that banks write in capitals.
_BY_LETTER = regex.compile(
    r"(?!hm+$|mm+$|mrs?$|dr$)[b-df-hj-np-tv-xz]{2,5}"
    r"|emi|otp|upi|kyc|ifsc|neft|imps|icici|lic|uan|epf|nri|rbi|iit|irctc|ipl|ac|ai|rto|upsc"
)
_AS_WORD = regex.compile("pan|pin|sim|bhim|sebi|nach|isro|nasa|cibil|covid|jio|lan|ram|vat|ok")
_ALSO_ACRONYMS = ("us", "it", "am")
_ENGLISH_SPELLING = regex.compile("ck|c[aeiourl]|ow$")
_DATE = regex.compile(r"(?<![\d./-])0?([1-9]|[12]\d|3[01])([./-])0?([1-9]|1[0-2])\2(\d\d|\d{4})\b")


class Word(NamedTuple):
    """A normalised word, the spelling and language to say it by, and any `,.?!` after it."""

    text: str
    spelling: str
    lang: str
    mark: str = ""


def sentences(line: str, scripts: Collection[str] = KOKORO_SCRIPTS) -> list[str]:
    """Cut a line into pieces short enough for one breath: at stops, else commas, else spaces."""
    if gaps := [tag for tag in unknown_tags(line) if CLASS_TAG.fullmatch(tag)]:
        raise UnspeakableError(f"it has {gaps[0]} in place of words")
    words = normalise(line)
    if not words:
        raise UnspeakableError("it has no words")
    for word in words:
        _check(word, scripts)
    return [piece for piece in map(" ".join, _pieces(line.split())) if normalise(piece)]


def draw_words(text: str, rng: np.random.Generator) -> list[Word]:
    """Return the words of a sentence, with one of the ways to read its numbers."""
    text = _DATE.sub(lambda date: f"{date[1]} {calendar.month_name[int(date[3])]} {date[4]}", text)
    readings = spoken_readings(text)
    odds = 1 / np.arange(1, len(readings) + 1)
    reading = readings[rng.choice(len(readings), p=odds / odds.sum())]
    # Normalising loses capitals, the nukta and punctuation, so find each word's token again.
    tokens = [""] * len(reading)
    names, at = [word for word, _ in reading], 0
    for token in (text.lower() if text.isupper() and " " in text else text).split():
        for word in normalise(token):
            _check(word)
            if word in names[at:]:
                at = names.index(word, at) + 1
                tokens[at - 1] = token
    if not reading:
        raise UnspeakableError("it has no words")
    return list(map(_word, reading, tokens))


def _check(word: str, scripts: Collection[str] = KOKORO_SCRIPTS) -> None:
    if word == UNINTELLIGIBLE:
        raise UnspeakableError("it marks unintelligible speech")
    if (script := script_of(word)) not in (*scripts, NUMERIC):
        remedy = ". Try --engine espeak" if script in SCRIPT_LANGUAGES else ""
        raise UnspeakableError(f"'{word}' is in a script that the voice cannot read{remedy}")
    if len(word) > _MAX_WORD:
        raise UnspeakableError(f"'{word[:_MAX_WORD]}...' has over {_MAX_WORD} characters")


def _pieces(tokens: list[str]) -> Iterator[list[str]]:
    sizes = [len(t) + 1 + _LETTERS_PER_DIGIT * sum(map(str.isdigit, t)) for t in tokens]
    ends, start = np.cumsum([0, *sizes]), 0
    while start < len(tokens):
        end = max(int(ends.searchsorted(ends[start] + _MAX_SENTENCE)) - 1, start + 1)
        if end < len(tokens):
            strength = {"": 0, ",": 1}
            cuts = range(end, (start + end) // 2, -1)
            end = max(cuts, key=lambda cut: strength.get(_mark(tokens[cut - 1]), 2))
        yield tokens[start:end]
        start = end


def _mark(token: str) -> str:
    mark = None if _ABBREVIATION.fullmatch(token) else _MARK.search(token)
    return _MARKS.get(mark[1], mark[1]) if mark else ""


def _word(tagged: TaggedWord, token: str) -> Word:
    word, mark = tagged.word, _mark(token)
    letters = regex.sub(r"[^\p{L}\p{M}]", "", token)
    if script_of(word) == DEVANAGARI:
        return Word(word, letters if normalise(letters) == [word] else word, "hi", mark)
    evidence = _evidence().of(word)
    is_rare = evidence.english < 4 and tagged.lang != "hi"
    in_capitals = letters == word.upper() and len(word) <= 5 and not _AS_WORD.fullmatch(word)
    if (in_capitals and (is_rare or word in _ALSO_ACRONYMS)) or (
        tagged.lang != "hi" and _BY_LETTER.fullmatch(word)
    ):
        return Word(word, ".".join(word.upper()), "en", mark)
    # The tagger leaves names and lone Hindi words in English, whose rules would garble them.
    is_name = evidence.name and evidence.english < 4.2 and evidence.shape > -2
    is_indian = evidence.english < 3.9 and evidence.shape > -0.5
    is_hindi = tagged.lang == "hi" or ((is_name or is_indian) and not word.endswith("ore"))
    if is_hindi and not _ENGLISH_SPELLING.search(word):
        spelling = to_devanagari(word)
        if tagged.lang != "hi" and word[-1] == "a":  # A name's last a is heard.
            spelling = regex.sub("(?<=[क-ह])$", "ा", spelling)
        return Word(word, spelling, "hi", mark)
    return Word(word, word, "en", mark)


@cache
def _evidence() -> WordEvidence:
    return WordEvidence(load_model("tagger"))
