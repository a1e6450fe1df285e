"""The syntax of ARPA files: from bytes to arrays of entries, or to the first faulty line."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csasr.lm.fields import FieldIndex, Fields
from csasr.lm.ngram import EOS, SPECIAL_WORDS, UNK
from csasr.lm.tree import ABSENT, Ids

DATA_HEADING = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\\data\\[ \t\r]*$", re.MULTILINE)

# No `^`: a pattern that begins with a plain character is found many times faster.
_HEADING = re.compile(rb"\\(?:\d+-grams:|end\\)(?=[ \t\r]*$)", re.MULTILINE)
_COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_BLOCK_BYTES = 1 << 19
# IRSTLM rounds some log-probabilities to a little above 0.
_HIGHEST_LOG10_PROB = 1e-3
_HIGHEST_BACKOFF = 999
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


class _Part(NamedTuple):
    """A heading, its line number, and the bytes from its end to the next heading."""

    heading: bytes
    line: int
    body: slice


def parse_arpa(data: bytes) -> tuple[tuple[str, ...], list[Entries]]:
    """Return the words by id, and the entries of each order that the file declares."""
    header, *parts, end = _split(data)
    counts = _parse_counts(data[header.body], header.line)
    # Some toolkits declare an empty top order and write no section for it.
    for order in range(len(parts) + 1, len(counts) + 1):
        parts.append(_Part(b"\\%d-grams:" % order, end.line, end.body))
    if not counts:
        raise ArpaError(header.line, f"no 'ngram 1=COUNT' line follows. {_REMEDY}")
    for order, part in enumerate(parts, 1):
        if order > len(counts) or part.heading != b"\\%d-grams:" % order:
            cause = f"{_quote(part.heading)} does not fit the {len(counts)} orders under \\data\\."
            raise ArpaError(part.line, f"{cause} {_REMEDY}")
    words, index = _parse_vocabulary(data, parts[0])
    sections = []
    for order, (part, count) in enumerate(zip(parts, counts, strict=True), 1):
        blocks = [_parse_block(block, order, index) for block in _blocks(data, part, order)]
        sections.append(Entries(*map(np.concatenate, zip(*blocks, strict=True))))
        if (found := len(sections[-1].line)) != count:
            cause = f"\\data\\ declares {count} {order}-grams, but there are {found}."
            raise ArpaError(part.line, f"{cause} Mend the count, or write the model again.")
    if EOS not in sections[0].ngrams:
        raise ArpaError(parts[0].line, "</s> is not among the 1-grams, so nothing ends. Add it.")
    return words, sections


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


class _Block(NamedTuple):
    """Entries as text. Each has a line number, a first field, and perhaps a back-off weight."""

    fields: Fields
    lines: Ids
    first: NDArray[np.intp]
    has_backoff: NDArray[np.bool_]


def _blocks(data: bytes, part: _Part, order: int) -> Iterator[_Block]:
    """Yield a section in at least one run of whole lines, each small enough for the cache."""
    start, line = part.body.start, part.line
    while True:
        stop = data.find(b"\n", start + _BLOCK_BYTES, part.body.stop) + 1 or part.body.stop
        fields = Fields.split(data[start:stop])
        per_line = fields.per_line()
        lines, widths = line + np.flatnonzero(per_line).astype(np.int32), per_line[per_line > 0]
        if (wrong := (widths < order + 1) | (widths > order + 2)).any():
            expected = f"a log-probability, a {order}-gram and perhaps a back-off weight"
            cause = f"expected {expected}, but found {widths[wrong][0]} fields."
            raise ArpaError(lines[wrong][0], f"{cause} {_REMEDY}")
        yield _Block(fields, lines, widths.cumsum() - widths, widths == order + 2)
        if stop == part.body.stop:
            return
        start, line = stop, line + len(per_line) - 1


def _parse_vocabulary(data: bytes, unigrams: _Part) -> tuple[tuple[str, ...], FieldIndex]:
    words = list(SPECIAL_WORDS)
    ids = {word.encode(): index for index, word in enumerate(words)} | {b"<UNK>": UNK}
    for fields, lines, first, _ in _blocks(data, unigrams, 1):
        for word, line in zip(fields[first + 1].tolist(), lines.tolist(), strict=True):
            if word not in ids:
                ids[word] = len(words)
                try:
                    words.append(word.decode())
                except UnicodeDecodeError as error:
                    raise ArpaError(line, "not UTF-8 text. Save the file as UTF-8.") from error
    return tuple(words), FieldIndex(ids)


def _parse_block(block: _Block, order: int, index: FieldIndex) -> Entries:
    fields, lines, first, has_backoff = block
    log_prob = _numbers(fields[first], lines, "log-probability", _HIGHEST_LOG10_PROB)
    backoff = np.zeros(len(lines), dtype=np.float32)
    written = fields[first[has_backoff] + order + 1]
    backoff[has_backoff] = _numbers(
        written, lines[has_backoff], "back-off weight", _HIGHEST_BACKOFF
    )
    words = fields[np.add.outer(first, np.arange(1, order + 1)).ravel()]
    ids = index.look_up(words)
    if len(unknown := np.flatnonzero(ids == ABSENT)):
        cause = f"{_quote(words[unknown].tolist()[0])} is not among the 1-grams."
        raise ArpaError(lines[unknown[0] // order], f"{cause} {_REMEDY}")
    return Entries(ids.reshape(-1, order), log_prob, backoff, lines)


def _numbers(fields: Fields, lines: Ids, name: str, highest: float) -> NDArray[np.float32]:
    values = fields.numbers()
    if (wrong := ~(values <= highest)).any():
        cause = f"{_quote(fields[wrong].tolist()[0])} is not a {name}."
        raise ArpaError(lines[wrong][0], f"{cause} {_REMEDY}")
    return np.maximum(values, -99).astype(np.float32)


def _quote(text: bytes) -> str:
    return f"'{text[:60].decode(errors='replace')}'"
