"""Text files, a sentence to a line, as the words that a model is trained and measured on."""

import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Sized
from itertools import chain, groupby
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from csasr.batching import batched
from csasr.errors import CsasrError
from csasr.files import read_lines
from csasr.lines import stream_lines
from csasr.lm.classes import CLASS_TAG
from csasr.lm.files import is_lm
from csasr.lm.ngram import NgramModel
from csasr.lm.respelling import Respeller
from csasr.lm.stream import Encoder, Stream
from csasr.text.normalise import UNINTELLIGIBLE, normalise, token_words, unknown_tags
from csasr.text.scripts import NUMERIC, script_of
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import TaggedWord, readings_of, say_numbers

logger = logging.getLogger(__name__)

_Part = TypeVar("_Part", bound=Sized)
_LAST_NUMBER = re.compile(r"[\s,;][\d.]*\d$")
_LAST_FIELD = re.compile(r"[^\d\s,;]\s*[,;]\s*[\d.]*\d$")
_TAG_OR_NOT = re.compile(f"({CLASS_TAG.pattern})")
_MAY_HOLD_TAG = re.compile(r"[\[<{(*]|!SIL")
_LINES_AT_ONCE, _SENTENCES_AT_ONCE = 1000, 20_000


def read_sentences(
    paths: Iterable[Path],
    spelling: SpellingTable | None = None,
    classes: Collection[str] = (),
    guide: NgramModel | None = None,
) -> Iterator[list[TaggedWord]]:
    """Yield the sentences of text files as they would be spoken, in the table's spellings.

    Args:
        classes: Tags such as `<name>` to keep as words. They have the language "".
        guide: A model in the table's spellings, to choose among a romanised word's meanings.
    """
    parser = _Parser(classes)
    sentences = _read(paths, _by_line(parser.tagged))
    if spelling:
        blocks = batched(sentences, _SENTENCES_AT_ONCE)
        sentences = chain.from_iterable(map(Respeller(spelling, guide), blocks))
    yield from sentences
    parser.report()


def read_words(
    paths: Iterable[Path],
    spelling: SpellingTable | None = None,
    classes: Collection[str] = (),
    guide: NgramModel | None = None,
) -> Iterator[list[str]]:
    """Yield the sentences of `read_sentences` without their languages."""
    return ([word for word, _ in s] for s in read_sentences(paths, spelling, classes, guide))


def read_verbatim(paths: Iterable[Path]) -> Iterator[list[str]]:
    """Yield the lines of text files split at white space, less any `<s>` and `</s>`."""
    return _read(paths, _by_line(lambda line: [_verbatim(line)]))


def read_stream(
    paths: Iterable[Path], classes: Collection[str] = (), verbatim: bool = False
) -> Stream:
    """Return what `read_words` or `read_verbatim` yields, in another order and much faster."""
    encoder, parser = Encoder(), _Parser(classes)
    encode = encoder.for_lines(_verbatim if verbatim else _fixed_words, parser.plain)
    stream = encoder.joined(_read(paths, lambda lines: [encode(lines)]))
    parser.report()
    return stream


def intelligible_runs(words: Iterable[TaggedWord]) -> list[list[TaggedWord]]:
    """Cut a sentence at unintelligible speech, so that no n-gram holds it or reaches across it."""
    runs = groupby(words, key=lambda tagged: tagged.word != UNINTELLIGIBLE)
    return [list(run) for intelligible, run in runs if intelligible]


def read_vocabulary(path: Path, split: Callable[[str], Iterable[str]]) -> dict[str, float]:
    """Return the words that `split` finds in `read_weighted_lines`. Their weights add up."""
    weights: dict[str, float] = {}
    for _, text, weight in read_weighted_lines(path):
        for word in split(text):
            weights[word] = weights.get(word, 0) + weight
    return weights


def read_weighted_lines(
    path: Path, numbers_end_lines: bool = False
) -> Iterator[tuple[int, str, float]]:
    """Yield each line's number, its text, and the weight after its tab, which is 1 by default.

    A last number without a tab is refused as a likely weight. Where `numbers_end_lines` by right,
    as in `sector 12`, that holds only after a comma or a semicolon.
    """
    like_weight = _LAST_FIELD if numbers_end_lines else _LAST_NUMBER
    for number, line in enumerate(read_lines(path), 1):
        text, _, written = line.strip().partition("\t")
        if not written and like_weight.search(text):
            remedy = "Put a tab before a weight; if the number is spoken, add a tab and 1."
            raise CsasrError(f"{path}:{number}: is the last number a weight? {remedy}")
        try:
            weight = float(written or 1)
        except ValueError:
            weight = math.nan
        if not 1e-100 < weight < 1e100:
            remedy = "After a word and a tab, write a positive number."
            raise CsasrError(f"{path}:{number}: '{written[:60]}' is not a weight. {remedy}")
        if text:
            yield number, text, weight


class _Parser:
    """Turns a line into sentences, and counts the tags that it has to leave out."""

    def __init__(self, classes: Collection[str]) -> None:
        self._classes = classes
        self._unknown: Counter[str] = Counter()

    def tagged(self, line: str) -> list[list[TaggedWord]]:
        if not _MAY_HOLD_TAG.search(line):
            return readings_of(normalise(line))
        # A class passes through tagging as unintelligible speech does: as no part of the context.
        words, gaps = [], []
        for part in _TAG_OR_NOT.split(line) if self._classes else [line]:
            is_class = part.lower() in self._classes
            own = [UNINTELLIGIBLE] if is_class else normalise(part)
            self._unknown.update(() if is_class else unknown_tags(part))
            gaps += [part.lower() if is_class else UNINTELLIGIBLE] * own.count(UNINTELLIGIBLE)
            words += own
        [said] = readings_of(words)
        return intelligible_runs(
            TaggedWord(gaps.pop(0), "") if word.word == UNINTELLIGIBLE else word for word in said
        )

    def plain(self, line: str) -> list[list[str]]:
        if not _MAY_HOLD_TAG.search(line):
            return [say_numbers(normalise(line))]
        return [[word for word, _ in run] for run in self.tagged(line)]

    def report(self) -> None:
        """Warn of unknown tags. Beside classes, one that looks like another class is an error."""
        if not self._unknown:
            return
        commonest = ", ".join(f"{tag} ({count})" for tag, count in self._unknown.most_common(10))
        tag = next((tag for tag, _ in self._unknown.most_common() if CLASS_TAG.fullmatch(tag)), "")
        remedy = f"If {tag} is a class, give its list: --class {tag[1:-1]}=FILE." if tag else ""
        if tag and self._classes:
            raise CsasrError(f"The text's {tag} has no list. {remedy} If not, remove it.")
        total = self._unknown.total()
        logger.warning("Left out %d unknown tags. The commonest: %s. %s", total, commonest, remedy)


def _verbatim(text: str) -> list[str]:
    return text.replace("<s>", " ").replace("</s>", " ").split()


def _fixed_words(token: str) -> Sequence[str] | None:
    """Return a token's words, unless they depend on its line, as a number's or a tag's do."""
    words = token_words(token)
    return None if _MAY_HOLD_TAG.search(token) or NUMERIC in map(script_of, words) else words


def _by_line(parse: Callable[[str], list[_Part]]) -> Callable[[list[str]], Iterable[_Part]]:
    return lambda lines: chain.from_iterable(map(parse, lines))


def _read(paths: Iterable[Path], parse: Callable[[list[str]], Iterable[_Part]]) -> Iterator[_Part]:
    """Yield the parts that `parse` makes of each block of lines, except empty ones."""
    paths = list(paths)
    for path in paths:
        # A pipe can be read only once, so it is not looked into.
        if path.is_file() and is_lm(path):
            raise CsasrError(f"{path} is an ARPA model or the like. Give text, a sentence a line.")
    empty = []
    for path in paths:
        has_words, blocks = False, batched(stream_lines(path), _LINES_AT_ONCE)
        for block in tqdm(blocks, path.name, leave=False, unit=" blocks", disable=None, delay=1):
            for part in filter(len, parse(block)):
                has_words = True
                yield part
        if not has_words:
            empty.append(str(path))
    if empty and len(empty) == len(paths):
        raise CsasrError(f"{', '.join(empty)}: no words found. Give text, a sentence to a line.")
    if empty:
        logger.warning("%s: no words found", ", ".join(empty))
