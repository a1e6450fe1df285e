"""From a transcript to the words that were said, each with its language."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, repeat

from csasr.text.normalise import normalise
from csasr.text.number_words import UNIT_NAMES, UNITS, number_word
from csasr.text.scripts import NUMERIC, SCRIPT_LANGUAGES, script_of
from csasr.text.spelling import SpellingTable
from csasr.text.tagged_word import TaggedWord
from csasr.text.tagger import tag_words
from csasr.text.written_numbers import readings

__all__ = ["TaggedWord", "readings_of", "say_numbers", "spoken_readings", "spoken_words"]

# Sentences share their words, which is faster than making them and saves memory.
_tagged_word = lru_cache(maxsize=1 << 17)(TaggedWord)


def spoken_words(text: str, spelling: SpellingTable | None = None) -> list[TaggedWord]:
    """Normalise and tag a text, say its numbers in the language around them, and respell its Hindi.

    `UNINTELLIGIBLE` stays in the result, for the caller to act on.
    """
    return spoken_readings(text, spelling, limit=1)[0]


def spoken_readings(
    text: str, spelling: SpellingTable | None = None, limit: int = 16
) -> list[list[TaggedWord]]:
    """Return up to `limit` ways to say a text, likeliest first. They differ in its numbers.

    Numbers are offered in each language of the text, and always in English.
    """
    sentences = readings_of(normalise(text), limit)
    return [spelling.apply(sentence) for sentence in sentences] if spelling else sentences


def readings_of(
    words: Sequence[str], limit: int = 1, languages: Sequence[str] = ()
) -> list[list[TaggedWord]]:
    """Return `spoken_readings` of normalised words, with numbers also in these languages."""
    langs = tag_words(words)
    tagged = list(map(_tagged_word, words, langs))
    if NUMERIC not in map(script_of, words):
        return [tagged]
    offered = tuple(dict.fromkeys([*langs, *languages, "en"]))
    if _has_currency(words):
        tagged = _detach_currencies(tagged)
    places = [at for at, (word, _) in enumerate(tagged) if script_of(word) == NUMERIC]
    choices = [_choices(tagged[at], offered) for at in places]
    sentences = []
    for ranks in islice(_by_rising_sum(list(map(len, choices))), limit):
        sentences.append(sentence := tagged.copy())
        for nth, at in reversed(list(enumerate(places))):
            sentence[at : at + 1] = choices[nth][ranks.get(nth, 0)]
    return sentences


def say_numbers(words: Sequence[str]) -> list[str]:
    """Return the words of the first of `readings_of`, without the cost of the others."""
    if _has_currency(words):
        return [word for word, _ in readings_of(words)[0]]
    said = []
    for word, lang in zip(words, tag_words(words), strict=True):
        said += readings(word, lang)[0] if word[0].isdigit() else [word]
    return said


def _has_currency(words: Sequence[str]) -> bool:
    return any(map("".join(words).__contains__, UNIT_NAMES))


def _detach_currencies(words: Sequence[TaggedWord]) -> list[TaggedWord]:
    """Turn `₹2 lakh` into `2 lakh rupees`, and `₹2 rupees` into `2 rupees`."""
    result = list(words)
    for at in reversed(range(len(words))):
        word, lang = words[at]
        if word[0] in UNIT_NAMES:
            end = at + 1
            while end < len(words) and (n := number_word(words[end].word)) and n.kind == "scale":
                end += 1
            named = end < len(words) and UNITS.get(words[end].word) == word[0]
            if named or end > at + 1:
                result[at] = TaggedWord(word[1:], lang)
            if end > at + 1 and not named:
                lang = lang if lang in UNIT_NAMES[word[0]] else "en"
                result.insert(end, TaggedWord(UNIT_NAMES[word[0]][lang], lang))
    return result


@lru_cache(maxsize=1 << 12)
def _choices(word: TaggedWord, languages: tuple[str, ...]) -> Sequence[tuple[TaggedWord, ...]]:
    """Return a number's readings: each language's best, its own first, then their second best..."""
    ranked = sorted(
        (rank, lang != word.lang, lang, reading)
        for lang in languages
        for rank, reading in enumerate(readings(word.word, lang))
    )
    options = (tuple(map(_tagged, reading, repeat(lang))) for *_, lang, reading in ranked)
    return list(dict.fromkeys(options))


@lru_cache(maxsize=1 << 12)
def _tagged(word: str, lang: str) -> TaggedWord:
    return TaggedWord(word, SCRIPT_LANGUAGES.get(script_of(word), lang))


def _by_rising_sum(sizes: Sequence[int]) -> Iterator[dict[int, int]]:
    """Yield every choice of a rank for each position, as its ranks above 0, lowest sum first."""
    open_positions = [at for at, size in enumerate(sizes) if size > 1]
    queue: list[dict[int, int]] = [{}]
    yield queue[0]
    for ranks in queue:
        for at in open_positions:
            if at >= max(ranks, default=0) and ranks.get(at, 0) + 1 < sizes[at]:
                queue.append({**ranks, at: ranks.get(at, 0) + 1})
                yield queue[-1]
