"""Text files, a sentence to a line, as the words that a model is trained and measured on."""

import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from csasr.errors import CsasrError
from csasr.files import read_lines
from csasr.lm.arpa import is_arpa
from csasr.text.normalise import UNINTELLIGIBLE, normalise, unknown_tags
from csasr.text.scripts import NUMERIC, script_of
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import TaggedWord, spoken_words

logger = logging.getLogger(__name__)

_Word = TypeVar("_Word")
_LAST_NUMBER = re.compile(r"[\s,;][\d.]*\d$")


def read_sentences(
    paths: Iterable[Path], spelling: SpellingTable | None = None
) -> Iterator[list[TaggedWord]]:
    """Yield the sentences of text files as they would be spoken, in the table's spellings."""
    return _read_transcripts(paths, lambda line: intelligible_runs(spoken_words(line, spelling)))


def read_words(paths: Iterable[Path], spelling: SpellingTable | None = None) -> Iterator[list[str]]:
    """Yield the sentences of `read_sentences` without their languages, which is faster."""

    def parse(line: str) -> list[list[str]]:
        # Tagging takes most of the time, and only numbers and respelling depend on it.
        if spelling is None:
            words = normalise(line)
            if UNINTELLIGIBLE not in words and NUMERIC not in map(script_of, words):
                return [words]
        runs = intelligible_runs(spoken_words(line, spelling))
        return [[tagged.word for tagged in run] for run in runs]

    return _read_transcripts(paths, parse)


def read_verbatim(paths: Iterable[Path]) -> Iterator[list[str]]:
    """Yield the lines of text files split at white space, less any `<s>` and `</s>`."""
    return _read(paths, lambda line: [line.replace("<s>", " ").replace("</s>", " ").split()])


def intelligible_runs(words: Iterable[TaggedWord]) -> list[list[TaggedWord]]:
    """Cut a sentence at unintelligible speech, so that no n-gram holds it or reaches across it."""
    runs = groupby(words, key=lambda tagged: tagged.word != UNINTELLIGIBLE)
    return [list(run) for intelligible, run in runs if intelligible]


def read_vocabulary(path: Path, split: Callable[[str], Iterable[str]]) -> dict[str, float]:
    """Return words and their weights. A line has text to `split`, then perhaps a tab and a weight.

    The weight is 1 if none is given, and the weights of a repeated word add up.
    """
    weights: dict[str, float] = {}
    for number, line in enumerate(read_lines(path), 1):
        text, _, written = line.strip().partition("\t")
        if not written and _LAST_NUMBER.search(text):
            remedy = "Put a tab before a weight; if the number is spoken, add a tab and 1."
            raise CsasrError(f"{path}:{number}: is the last number a weight? {remedy}")
        try:
            weight = float(written or 1)
        except ValueError:
            weight = math.nan
        if not 0 < weight < math.inf:
            remedy = "After a word and a tab, write a positive number."
            raise CsasrError(f"{path}:{number}: '{written[:60]}' is not a weight. {remedy}")
        for word in split(text):
            weights[word] = weights.get(word, 0) + weight
    return weights


def _read_transcripts(
    paths: Iterable[Path], parse: Callable[[str], list[list[_Word]]]
) -> Iterator[list[_Word]]:
    tags: Counter[str] = Counter()

    def parse_and_count(line: str) -> list[list[_Word]]:
        for tag in unknown_tags(line):
            tags[tag] += 1
        return parse(line)

    yield from _read(paths, parse_and_count)
    if tags:
        commonest = ", ".join(f"{tag} ({count})" for tag, count in tags.most_common(10))
        logger.warning("Left out %d unknown tags. The commonest: %s", tags.total(), commonest)


def _read(
    paths: Iterable[Path], parse: Callable[[str], list[list[_Word]]]
) -> Iterator[list[_Word]]:
    paths = list(paths)
    for path in paths:
        # A pipe can be read only once, so it is not looked into.
        if path.is_file() and is_arpa(path):
            raise CsasrError(f"{path} is an ARPA model. Give text here, a sentence to a line.")
    empty = []
    for path in paths:
        has_words = False
        lines = tqdm(read_lines(path), path.name, leave=False, unit=" lines", disable=None, delay=1)
        for line in lines:
            for sentence in filter(None, parse(line)):
                has_words = True
                yield sentence
        if not has_words:
            empty.append(str(path))
    if empty and len(empty) == len(paths):
        raise CsasrError(f"{', '.join(empty)}: no words found. Give text, a sentence to a line.")
    if empty:
        logger.warning("%s: no words found", ", ".join(empty))
