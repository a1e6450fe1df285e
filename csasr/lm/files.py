"""A model's file: ARPA text or, where the name ends in `.npz`, its arrays.

The arrays take half the room of gzipped ARPA and load several times faster, but only csasr reads
them.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csasr.archives import read_arrays
from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.lm.arpa import is_arpa, read_arpa, write_arpa
from csasr.lm.ngram import SPECIAL_WORDS, NgramModel
from csasr.lm.tree import ABSENT, ROOT, NgramTree

FORMAT_VERSION = 1
_MOST_NATS = 1e6
_COLUMNS = {"children": "<i4", "word": "<i4", "log_prob": "<f4", "backoff": "<f4"}


def is_lm(path: Path) -> bool:
    """Tell a model's file from text."""
    return _is_arrays(path) or is_arpa(path)


def read_lm(path: Path) -> NgramModel:
    if not _is_arrays(path):
        return read_arpa(path)
    try:
        if read_arrays(path, "format_version")[0] != FORMAT_VERSION:
            raise CsasrError(f"{path} was made by a newer csasr. Upgrade csasr to read it.")
        words, *planes = read_arrays(path, "words", *_COLUMNS)
        columns = map(_from_planes, planes, _COLUMNS.values())
        return _checked(tuple(words.tobytes().decode().split("\n")), *columns)
    except OSError as error:
        raise CsasrError(f"{path}: cannot be read: {error.strerror}") from error
    except (ValueError, TypeError) as error:
        raise CsasrError(f"{path} is damaged, or is no n-gram model. Write it again.") from error


def write_lm(model: NgramModel, path: Path) -> None:
    if not _is_arrays(path):
        write_arpa(model, path)
        return
    columns = np.diff(model.tree.first_child), model.tree.word, model.log_prob, model.backoff
    # The first bytes of all numbers lie together, then the second ones: that compresses better.
    planes: dict[str, Any] = {
        name: column.astype(kind)[:, None].view(np.uint8).T.copy()
        for (name, kind), column in zip(_COLUMNS.items(), columns, strict=True)
    }
    words = np.frombuffer("\n".join(model.words).encode(), np.uint8)
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, format_version=FORMAT_VERSION, words=words, **planes)


def _is_arrays(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def _from_planes(planes: NDArray[np.uint8], kind: str) -> NDArray[Any]:
    return planes.T.copy().view(kind).ravel()


def _checked(words: tuple[str, ...], *columns: NDArray[Any]) -> NgramModel:
    """Return the model, if its arrays are a sorted tree. Compiled code relies on that."""
    children, word, log_prob, backoff = columns
    size = len(word)
    if {len(column) for column in columns} != {size} or children.sum(dtype=np.int64) != size - 1:
        raise ValueError("the arrays' sizes differ")
    nodes = np.arange(size, dtype=np.int32)
    parent = np.append(np.int32(ABSENT), nodes.repeat(children))
    if not (
        words[: len(SPECIAL_WORDS)] == SPECIAL_WORDS
        and children[ROOT] == len(set(words)) == len(words)
        and (word[ROOT], word[1:].min(), word.max()) == (ABSENT, 0, len(words) - 1)
        and (parent < nodes).all()
        and ((np.diff(parent) > 0) | (np.diff(word) > 0)).all()
        and (np.abs(log_prob) + np.abs(backoff) < _MOST_NATS).all()
    ):
        raise ValueError("the arrays are not a tree of n-grams")
    return NgramModel(words, NgramTree(parent, word), log_prob, backoff)
