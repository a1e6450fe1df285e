"""Reading and writing ARPA files. A name that ends in `.gz` means gzip."""

import gzip
import logging
import math
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.lm.arpa_parser import DATA_HEADING, ArpaError, Entries, parse_arpa
from csasr.lm.ngram import BOS, EOS, NEVER, UNK, NgramModel
from csasr.lm.tree import ROOT, NgramTree

logger = logging.getLogger(__name__)

_LN_10 = math.log(10)
_PREAMBLE_BYTES = 1 << 16
_LINES_PER_BLOCK = 1 << 12


def is_arpa(path: Path) -> bool:
    """Tell whether a file begins as an ARPA file does, whatever its name."""
    return DATA_HEADING.search(_read_bytes(path, _PREAMBLE_BYTES)) is not None


def read_arpa(path: Path) -> NgramModel:
    """Return the model in an ARPA file from any toolkit.

    It scores as the file does. A context that pruning removed is put back with the probability
    that backing off gives it. Without `<unk>`, unknown words score `NEVER`.
    """
    try:
        words, sections = parse_arpa(_read_bytes(path))
    except ArpaError as error:
        raise CsasrError(f"{path}:{error.line}: {error.cause}") from error
    sections = [_reachable(entries) for entries in sections]
    tree, nodes = NgramTree.from_ngrams(len(words), [entries.ngrams for entries in sections])
    log_prob = np.full(len(tree), np.nan, dtype=np.float32)
    backoff = np.zeros(len(tree), dtype=np.float32)
    for entries, found in zip(sections, nodes, strict=True):
        if len(repeats := entries.line[np.bincount(found)[found] > 1]):
            logger.warning("%s:%d: this n-gram is listed again; the last counts", path, repeats[0])
        log_prob[found] = np.minimum(entries.log10_prob * _LN_10, 0)
        if entries is not sections[-1]:
            backoff[found] = entries.log10_backoff * _LN_10
    backoff[tree.word == EOS] = 0
    log_prob[[ROOT, 1 + BOS, 1 + UNK]] = 0, NEVER, np.nan_to_num(log_prob[1 + UNK], nan=NEVER)
    model = NgramModel(words, tree, log_prob, backoff)
    for level in tree.levels[1:]:
        if len(gaps := level.start + np.flatnonzero(np.isnan(log_prob[level])).astype(np.int32)):
            log_prob[gaps] = backoff[tree.parent[gaps]] + model.lower_log_prob(gaps)
    return model


def write_arpa(model: NgramModel, path: Path) -> None:
    """Write an ARPA file that KenLM loads. A unigram model gets the empty bigrams that it needs."""
    with replacing(path) as partial, partial.open("wb") as file:
        for block in _format(model):
            # Joined gzip members are one gzip file. Without a time, equal models give equal bytes.
            file.write(gzip.compress(block, 4, mtime=0) if _is_gzip(path) else block)


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _read_bytes(path: Path, limit: int = -1) -> bytes:
    try:
        with gzip.open(path) if _is_gzip(path) else path.open("rb") as file:
            return file.read(limit)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CsasrError(f"{path}: not a whole gzip file: {error}. Copy it again.") from error
    except OSError as error:
        raise CsasrError(f"{path}: cannot be read: {error.strerror}") from error


def _reachable(entries: Entries) -> Entries:
    """Leave out what no sentence can hold, such as the `<s> <s>` that IRSTLM writes."""
    across = (entries.ngrams[:, 1:] == BOS) | (entries.ngrams[:, :-1] == EOS)
    if not across.any():
        return entries
    return Entries(*(column[~across.any(axis=1)] for column in entries))


def _format(model: NgramModel) -> Iterator[bytes]:
    order = max(model.history_length + 1, 2)
    counts = [*model.counts, 0][:order]
    ends = b" ", b"\t", b"\n"
    words = {end: _objects(word.encode() + end for word in model.words) for end in ends}
    yield b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % entry for entry in enumerate(counts, 1))
    for length, level in enumerate([*model.tree.levels, slice(0, 0)][:order], 1):
        yield b"\n\\%d-grams:\n" % length
        for start in range(level.start, level.stop, _LINES_PER_BLOCK):
            nodes = slice(start, min(start + _LINES_PER_BLOCK, level.stop))
            *context, last = model.tree.ngrams(nodes, length).T
            columns = _decimals(model.log_prob[nodes], b"\t")
            columns += [words[b" "].take(ids) for ids in context]
            columns.append(words[b"\t" if length < order else b"\n"].take(last))
            if length < order:
                columns += _decimals(model.backoff[nodes], b"\n")
            yield b"".join(np.stack(columns, axis=1).ravel().tolist())
    yield b"\n\\end\\\n"


def _decimals(logs: NDArray[np.float32], end: bytes) -> list[NDArray[np.object_]]:
    """Return natural logs as text to base 10, in three parts. Tables beat formatting each one."""
    millionths = np.rint(np.minimum(np.abs(logs, dtype=float) / _LN_10, 999) * 1e6).astype(np.int32)
    whole, fraction = np.divmod(millionths, 1_000_000)
    first, last = np.divmod(fraction, 1000)
    return [
        _up_to_999(b"%d.", b"-%d.").take(whole + 1000 * (logs < 0)),
        _up_to_999(b"%03d").take(first),
        _up_to_999(b"%03d" + end).take(last),
    ]


@cache
def _up_to_999(*forms: bytes) -> NDArray[np.object_]:
    return _objects(form % number for form in forms for number in range(1000))


def _objects(texts: Iterable[bytes]) -> NDArray[np.object_]:
    return np.array(list(texts), dtype=object)
