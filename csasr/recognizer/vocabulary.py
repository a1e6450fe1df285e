"""Spelling an LM's words in a model's tokens."""

import logging
from collections import defaultdict
from collections.abc import Iterable

from csasr.graph.lexicon import Lexicon, Spelling
from csasr.lm.ngram import SPECIAL_WORDS
from csasr.text.normalise import UNINTELLIGIBLE
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import TaggedWord, spoken_words
from csasr.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)


def spell_words(words: Iterable[TaggedWord], tokenizer: Tokenizer) -> Lexicon:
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


def spell_outside_words(
    words: Iterable[str], tokenizer: Tokenizer, spelling: SpellingTable
) -> Lexicon:
    """Spell an outside LM's words by how they are said, whatever their case, script or digits."""
    spellings = {}
    for word in set(words).difference(SPECIAL_WORDS):
        said = spoken_words(word, spelling)
        parts = [None if part.word == UNINTELLIGIBLE else tokenizer.spell(part) for part in said]
        if parts and all(parts):
            spellings[word] = [[token for part in parts for token in part or ()]]
    return Lexicon(spellings)


def merge(*lexicons: Lexicon) -> Lexicon:
    spellings: dict[str, list[Spelling]] = defaultdict(list)
    for lexicon in lexicons:
        for word, options in lexicon.items():
            spellings[word] += options
    return Lexicon(spellings)
