"""The syntax of ARPA files: from bytes to arrays of entries, or to the first faulty line."""

import re
from collections.abc import Iterator
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csasr.lm.ngram import EOS, SPECIAL_WORDS, UNK
from csasr.lm.tree import ABSENT, Ids

DATA_HEADING = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\\data\\[ \t\r]*$", re.MULTILINE)

# No `^`: a pattern that begins with a plain character is found many times faster.
_HEADING = re.compile(rb"\\(?:\d+-grams:|end\\)(?=[ \t\r]*$)", re.MULTILINE)
_COUNT = re.compile(rb"ngram\s+(\d+)\s*=\s*(\d+)")
_BLOCK_BYTES = 1 << 18
# IRSTLM rounds some log-probabilities to a little above 0.
_HIGHEST_LOG10_PROB = 1e-3
_REMEDY = "Mend the line, or write the model again."


class ArpaError(Exception):
    """A fault at a line of an ARPA file."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause


class Entries(NamedTuple):
    """The n-grams of one order as word ids, shaped (count, order), with their line numbers."""

    ngrams: Ids
    log10_prob: NDArray[np.float32]
    log10_backoff: NDArray[np.float32]
    line: Ids


class _Vocabulary:
    """Word ids, given in the order of the unigrams."""

    def __init__(self) -> None:
        self.words = list(SPECIAL_WORDS)
        self.ids = {word.encode(): index for index, word in enumerate(self.words)} | {b"<UNK>": UNK}

    def add(self, words: NDArray[np.object_], lines: Ids) -> None:
        for word, line in zip(words, lines, strict=True):
            if word not in self.ids:
                self.ids[word] = len(self.words)
                try:
                    self.words.append(word.decode())
                except UnicodeDecodeError as error:
                    raise ArpaError(line, "not UTF-8 text. Save the file as UTF-8.") from error

    def encode(self, ngrams: NDArray[np.object_], lines: Ids) -> Ids:
        found = map(self.ids.get, ngrams.ravel().tolist(), repeat(ABSENT))
        ids = np.fromiter(found, np.int32, ngrams.size).reshape(ngrams.shape)
        if (ids == ABSENT).any():
            row, column = np.argwhere(ids == ABSENT)[0]
            word = _quote(ngrams[row, column])
            raise ArpaError(lines[row], f"{word} is not among the 1-grams. {_REMEDY}")
        return ids


def parse_arpa(data: bytes) -> tuple[tuple[str, ...], list[Entries]]:
    """Return the words by id, and the entries of each order that the file declares."""
    parts = list(_split(data))
    counts = _parse_counts(data[parts[0].body], parts[0].line)
    vocabulary = _Vocabulary()
    sections = []
    for order, part in enumerate(parts[1:], 1):
        # Some toolkits declare an empty top order and write no section for it.
        if part.heading == b"\\end\\" and not any(counts[order - 1 :]):
            break
        if order > len(counts) or part.heading != b"\\%d-grams:" % order:
            cause = f"{_quote(part.heading)} does not fit the {len(counts)} orders under \\data\\."
            raise ArpaError(part.line, f"{cause} {_REMEDY}")
        blocks = [_parse_block(*block, order, vocabulary) for block in _blocks(data, part)]
        sections.append(Entries(*map(np.concatenate, zip(*blocks, strict=True))))
        if (found := len(sections[-1].line)) != counts[order - 1]:
            cause = f"{found} {order}-grams follow, but \\data\\ declares {counts[order - 1]}."
            raise ArpaError(part.line, f"{cause} Mend the count, or write the model again.")
    if not sections or EOS not in sections[0].ngrams:
        raise ArpaError(
            parts[1].line, "</s> is not among the 1-grams, so no sentence ends. Add it."
        )
    for order in range(len(sections) + 1, len(counts) + 1):
        sections.append(_parse_block(b"", 0, order, vocabulary))
    return tuple(vocabulary.words), sections


class _Part(NamedTuple):
    """A heading, its line number, and the bytes from its end to the next heading."""

    heading: bytes
    line: int
    body: slice


def _split(data: bytes) -> Iterator[_Part]:
    """Yield the parts from `\\data\\` to `\\end\\`."""
    if not (first := DATA_HEADING.search(data)):
        remedy = "Give the text form of a model, or make one from text with `csasr lm train`."
        raise ArpaError(1, f"not an ARPA file: it has no \\data\\ line. {remedy}")
    headings = [first]
    for match in _HEADING.finditer(data, first.end()):
        if not data[data.rfind(b"\n", 0, match.start()) + 1 : match.start()].strip():
            headings.append(match)
    line = 1 + data.count(b"\n", 0, first.start())
    for heading, following in pairwise(headings):
        yield _Part(heading[0], line, slice(heading.end(), following.start()))
        line += data.count(b"\n", heading.end(), following.start())
        if following[0] == b"\\end\\":
            yield _Part(following[0], line, slice(0, 0))
            return
    line = 1 + data.rstrip().count(b"\n")
    raise ArpaError(line, "the file is cut short: it has no \\end\\ line. Copy or write it again.")


def _parse_counts(body: bytes, first_line: int) -> list[int]:
    counts: list[int] = []
    for line, text in enumerate(map(bytes.strip, body.split(b"\n")), first_line):
        match = _COUNT.fullmatch(text)
        if match and int(match[1]) == len(counts) + 1:
            counts.append(int(match[2]))
        elif text:
            expected = f"'ngram {len(counts) + 1}=COUNT'"
            raise ArpaError(line, f"expected {expected}, not {_quote(text)}. {_REMEDY}")
    return counts


def _blocks(data: bytes, part: _Part) -> Iterator[tuple[bytes, int]]:
    """Yield runs of whole lines, small enough for the cache, each with its first line's number."""
    start, line = part.body.start, part.line
    while start < part.body.stop:
        stop = data.find(b"\n", start + _BLOCK_BYTES, part.body.stop) + 1 or part.body.stop
        yield data[start:stop], line
        start, line = stop, line + data.count(b"\n", start, stop)


def _parse_block(block: bytes, first_line: int, order: int, vocabulary: _Vocabulary) -> Entries:
    widths = np.fromiter(map(len, map(bytes.split, block.split(b"\n"))), np.int32)
    lines = first_line + np.flatnonzero(widths).astype(np.int32)
    widths = widths[widths > 0]
    has_backoff = widths == order + 2
    if (wrong := (widths != order + 1) & ~has_backoff).any():
        expected = f"a log-probability, a {order}-gram and perhaps a back-off weight"
        cause = f"expected {expected}, but found {widths[wrong][0]} fields."
        raise ArpaError(lines[wrong][0], f"{cause} {_REMEDY}")
    fields = np.fromiter(block.split(), object)
    starts = widths.cumsum() - widths
    log_prob = _numbers(fields[starts], lines, "log-probability", _HIGHEST_LOG10_PROB)
    backoff = np.zeros(len(lines), dtype=np.float32)
    written = fields[starts[has_backoff] + order + 1]
    backoff[has_backoff] = _numbers(written, lines[has_backoff], "back-off weight", 999)
    if order == 1:
        vocabulary.add(fields[starts + 1], lines)
    ngrams = vocabulary.encode(fields[starts[:, None] + np.arange(1, order + 1)], lines)
    return Entries(ngrams, log_prob, backoff, lines)


def _numbers(
    fields: NDArray[np.object_], lines: Ids, name: str, highest: float
) -> NDArray[np.float32]:
    try:
        values = fields.astype(np.float64)
    except ValueError:
        values = np.array([_number_or_nan(field) for field in fields])
    if (wrong := ~(values <= highest)).any():
        raise ArpaError(lines[wrong][0], f"{_quote(fields[wrong][0])} is not a {name}. {_REMEDY}")
    return np.maximum(values, -99).astype(np.float32)


def _number_or_nan(field: bytes) -> float:
    try:
        return float(field)
    except ValueError:
        return np.nan


def _quote(text: bytes) -> str:
    return f"'{text[:60].decode(errors='replace')}'"
