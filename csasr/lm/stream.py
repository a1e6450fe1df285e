"""A text as one array of word ids, each sentence from `BOS` to `EOS`."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from csasr.lm.ngram import BOS, EOS, SPECIAL_WORDS
from csasr.lm.tree import ABSENT, Ids
from csasr.text.memo import memo

# No decoded text holds a lone surrogate.
_LINE_END = "\ud800"


class Stream(NamedTuple):
    """`words` starts with `SPECIAL_WORDS`, and each of the others occurs in `ids`."""

    words: list[str]
    ids: Ids

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Stream":
        encoder = Encoder()
        return encoder.joined([encoder.sentences(sentences)])


class Encoder:
    """Numbers words as they come."""

    def __init__(self) -> None:
        self._ids = defaultdict(count(len(SPECIAL_WORDS)).__next__, zip(SPECIAL_WORDS, count()))

    def sentences(self, sentences: Iterable[Sequence[str]]) -> Ids:
        """Empty sentences and literal `<s>` and `</s>` are passed over."""
        ids = array("i")
        for sentence in sentences:
            if "<s>" in sentence or "</s>" in sentence:
                sentence = [word for word in sentence if word not in ("<s>", "</s>")]
            if sentence:
                ids.fromlist([BOS, *map(self._ids.__getitem__, sentence), EOS])
        return np.frombuffer(ids, dtype=np.int32)

    def for_lines(
        self,
        token_words: Callable[[str], Sequence[str] | None],
        parse: Callable[[str], Iterable[Sequence[str]]],
    ) -> Callable[[Sequence[str]], Ids]:
        """Return a function that encodes many lines at one look-up a token, in another order.

        Args:
            token_words: The words of a stretch without white space, or None if they depend on the
                rest of the line. It is called once for each distinct token.
            parse: The sentences of a line that has a token of the second kind.
        """

        @memo
        def token_ids(token: str) -> bytes:
            if token == _LINE_END:
                return array("i", [EOS, BOS]).tobytes()
            words = token_words(token)
            ids = [ABSENT] if words is None else map(self._ids.__getitem__, words)
            return array("i", ids).tobytes()

        def encode(lines: Sequence[str]) -> Ids:
            tokens = f" {_LINE_END} ".join(["", *lines, ""]).split()
            ids = np.frombuffer(b"".join(map(token_ids, tokens)), np.int32)[1:-1]
            starts = np.flatnonzero(ids == BOS)
            sizes = np.diff(starts, append=len(ids))
            is_open = np.logical_or.reduceat(ids == ABSENT, starts)
            others = (s for at in np.flatnonzero(is_open).tolist() for s in parse(lines[at]))
            return np.append(ids[np.repeat(~is_open & (sizes > 2), sizes)], self.sentences(others))

        return encode

    def joined(self, parts: Iterable[Ids]) -> Stream:
        """Return what this encoder made as one stream, without the words that came to nothing."""
        ids = np.concatenate(list(parts))
        is_used = np.zeros(len(self._ids), dtype=bool)
        is_used[ids] = is_used[: len(SPECIAL_WORDS)] = True
        words = [word for word, used in zip(self._ids, is_used.tolist(), strict=True) if used]
        return Stream(words, (is_used.cumsum(dtype=np.int32) - 1)[ids])
