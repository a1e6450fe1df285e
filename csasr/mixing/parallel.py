"""Sentences with their translations, and the links between their words."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, product
from pathlib import Path

from csasr.errors import CsasrError
from csasr.files import read_lines
from csasr.mixing.equivalence import Link, Words
from csasr.mixing.tables import Row
from csasr.mixing.word_alignment import align_words
from csasr.text.normalise import normalise

logger = logging.getLogger(__name__)

MAX_WORDS = 200
_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


@dataclass(frozen=True)
class Sentence:
    """Normalised words by language, and the links from the matrix language to each other one."""

    words: dict[str, Words]
    links: dict[str, set[Link]] = field(default_factory=dict)


def _words(place: str, text: str) -> Words:
    words = tuple(normalise(text))
    if len(words) > MAX_WORDS:
        raise CsasrError(f"{place}: over {MAX_WORDS} words. Put one sentence on each line.")
    return words


def read_sentence_lines(path: Path) -> list[Words]:
    lines = (_words(f"{path}:{n}", line) for n, line in enumerate(read_lines(path), 1))
    if not (sentences := list(filter(None, lines))):
        raise CsasrError(f"{path}: no sentence. Write one on each line.")
    return sentences


def parallel_sentences(rows: Sequence[Row], languages: Sequence[str]) -> list[Sentence]:
    """Return a sentence for each row. Pairs whose links the table lacks are aligned here."""
    matrix, *embedded = languages
    sentences = [_sentence(row, matrix, embedded) for row in rows]
    for lang in embedded:
        translated = [sentence for sentence in sentences if lang in sentence.words]
        if not all(lang in sentence.links for sentence in translated):
            logger.info("Aligning words, for the rows with no links under '%s-%s'.", matrix, lang)
            found = align_words([(one.words[matrix], one.words[lang]) for one in translated])
            for sentence, links in zip(translated, found, strict=True):
                sentence.links.setdefault(lang, links)
    return sentences


def _sentence(row: Row, matrix: str, embedded: Sequence[str]) -> Sentence:
    place, cells = row
    words = {lang: _words(place, cells.get(lang, "")) for lang in (matrix, *embedded)}
    if not words[matrix]:
        raise CsasrError(f"{place}: the column '{matrix}' has no words. Fill or remove the row.")
    sentence = Sentence({lang: own for lang, own in words.items() if own})
    for lang in embedded:
        for pair in (matrix, lang), (lang, matrix):
            if cells.get("-".join(pair), "").strip():
                links = _given_links(row, *pair)
                sentence.links[lang] = links if pair[0] == matrix else {(j, i) for i, j in links}
                sentence.words.update({one: tuple(chain(*_tokens(row, one))) for one in pair})
    return sentence


def _tokens(row: Row, lang: str) -> list[list[str]]:
    """Links count tokens between spaces, of which each may be any number of normalised words."""
    return [normalise(token) for token in row[1].get(lang, "").split()]


def _given_links(row: Row, source: str, target: str) -> set[Link]:
    place, cells = row
    left, right = ([0, *accumulate(map(len, _tokens(row, lang)))] for lang in (source, target))
    links: set[Link] = set()
    for written in cells[f"{source}-{target}"].split():
        link = _LINK.fullmatch(written)
        if not link or int(link[1]) >= len(left) - 1 or int(link[2]) >= len(right) - 1:
            raise CsasrError(
                f"{place}: '{written[:40]}' does not link one of the {len(left) - 1} words of "
                f"'{source}' to one of the {len(right) - 1} of '{target}'. Count from 0, as in 0-2."
            )
        i, j = int(link[1]), int(link[2])
        links.update(product(range(left[i], left[i + 1]), range(right[j], right[j + 1])))
    return links
