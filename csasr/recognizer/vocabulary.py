"""Spelling an LM's words in a model's tokens."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain, product

from csasr.graph.lexicon import Lexicon, Spelling
from csasr.text.normalise import UNINTELLIGIBLE, normalise
from csasr.text.scripts import DEVANAGARI, LATIN, NUMERIC, SCRIPT_LANGUAGES, script_of
from csasr.text.speller import Speller, WordSpeller
from csasr.text.spoken import TaggedWord, readings_of
from csasr.text.transliterate import all_to_latin, devanagari_options, is_common_word

logger = logging.getLogger(__name__)

_SOUND_NATS = 2.0
"""A Latin word also gets each Devanagari spelling that is within this of its likeliest."""
_NUMBER_READINGS = 4


def spell_words(words: Iterable[TaggedWord], tokenizer: WordSpeller) -> Lexicon:
    """Return a lexicon in which a homograph has a spelling for each language that it came with."""
    spellings: dict[str, list[Spelling]] = defaultdict(list)
    unspelled = []
    for word in sorted(set(words)):
        if spelling := tokenizer.spell(word):
            spellings[word.word].append(spelling)
        else:
            unspelled.append(word.word)
    if unspelled:
        logger.warning(
            "No inventory has the letters of %d words, which cannot be recognised: %s",
            len(unspelled),
            ", ".join(unspelled[:10]),
        )
    return Lexicon(spellings)


def spell_new_words(words: Iterable[TaggedWord], model: Speller, known: Lexicon) -> Lexicon:
    """Spell by letter what a lexicon lacks in that language, and its new words also by sound."""
    langs = model.tokens.langs
    lacking = [
        tagged
        for tagged in sorted(set(words))
        if all(langs[ord(own[0])] != tagged.lang for own in known.coded.get(tagged.word, ()))
    ]
    new = [word for word, _ in lacking if word not in known]
    by_sound = _by_sound(new, model)  # First, as it transliterates in one batch.
    return _by_letter(lacking, model) | by_sound


def spell_names(words: Collection[str], model: Speller) -> Lexicon:
    """Spell normalised words that come without a language, by letter and by sound."""
    by_sound = _by_sound(words, model)
    return _by_letter(map(_by_script, words), model) | by_sound


def spell_outside_words(words: Iterable[str], model: Speller, known: Lexicon) -> Lexicon:
    """Spell an outside LM's words by how they are said, whatever their case, script or digits."""
    said = {word: [[word]] if word in known else _ways_to_say(word, model) for word in words}
    parts = dict.fromkeys(part for ways in said.values() for way in ways for part in way)
    # A known word such as `main` may be meant in either language.
    names = [part for part in parts if part not in known or is_common_word(part)]
    coded = (known | spell_names(names, model)).coded
    spellings = {}
    for word, ways in said.items():
        choices = (
            [coded.get(part, ())[: None if len(way) == 1 else 1] for part in way] for way in ways
        )
        joined = ("".join(option) for own in choices for option in product(*own))
        spellings[word] = tuple(dict.fromkeys(joined))
    # The normaliser drops accents and the like, for which another model may have tokens.
    altered = [word for word, ways in said.items() if word.isalpha() and ways != [[word.lower()]]]
    as_written = {word: model.tokenizer.spell(_by_script(word.lower())) for word in altered}
    return Lexicon.from_coded(spellings) | Lexicon({w: [s] for w, s in as_written.items() if s})


def _ways_to_say(word: str, model: Speller) -> list[list[str]]:
    parts = normalise(word)
    if NUMERIC not in map(script_of, parts):
        return [parts] if parts and UNINTELLIGIBLE not in parts else []
    readings = readings_of(parts, _NUMBER_READINGS, model.tokens.languages)
    return [[part for part, _ in model.spelling.apply(reading)] for reading in readings]


def _by_script(word: str) -> TaggedWord:
    return TaggedWord(word, SCRIPT_LANGUAGES.get(script_of(word), ""))


def _by_letter(words: Iterable[TaggedWord], model: Speller) -> Lexicon:
    spellings: dict[str, list[Spelling]] = defaultdict(list)
    for word in words:
        if spelling := model.tokenizer.spell(word):
            spellings[word.word].append(spelling)
    return Lexicon(spellings)


def _by_sound(words: Collection[str], model: Speller) -> Lexicon:
    """Spell words as Hindi, in the script in which the model has learnt Hindi.

    A network that has heard `सुरेश` only in Devanagari does not emit the letters of `suresh`.
    """
    script = model.spelling.script
    latin = [word for word in words if script_of(word) == LATIN]
    native = [word for word in words if script_of(word) == DEVANAGARI]
    sounds: list[tuple[str, Iterable[str]]] = []
    if script != "devanagari":
        sounds += [(word, [word]) for word in latin]
    if script == "latin":
        sounds += [(w, [spelt]) for w, spelt in zip(native, all_to_latin(native), strict=True)]
    else:
        for word, options in zip(latin, devanagari_options(latin), strict=True):
            likely = [spelt for spelt, behind in options.items() if behind < _SOUND_NATS]
            sounds.append((word, chain(likely, filter(None, [model.spelling.rows.get(word)]))))
    spellings: dict[str, list[Spelling]] = defaultdict(list)
    for word, forms in sounds:
        spellings[word] += filter(None, (model.tokenizer.spell(TaggedWord(f, "hi")) for f in forms))
    return Lexicon(spellings)
