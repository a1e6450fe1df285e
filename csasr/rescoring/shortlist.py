"""Choosing the few hotwords of a long list that a rescorer is told about."""

from collections import defaultdict
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from csasr.hotwords.bias import Bias
from csasr.hotwords.phrases import Phrase
from csasr.lattice.lattice import Lattice
from csasr.runtime.windows import LogProbs
from csasr.search.spotting import likeliest_hotwords
from csasr.text.tokens import TokenTable


def shortlist(
    bias: Bias | None, log_probs: LogProbs, lattice: Lattice, tokens: TokenTable, count: int
) -> tuple[str, ...]:
    """Return up to `count` phrases of positive weight, as the user spelled them.

    Those on the lattice's best path come first, and then those that sound most like a part of the
    utterance. A list of no more than `count` goes whole, and `log_probs` is not read.
    """
    if not bias or count <= 0:
        return ()
    index = _index(bias)
    said, others = index.find(lattice.path_text(lattice.best_arcs()).split()), index.texts
    if is_too_long(bias, count):
        others = list(likeliest_hotwords(bias, log_probs, tokens, lattice.frame_shift, count))
    return tuple(dict.fromkeys([*said, *others]))[:count]


def is_too_long(bias: Bias, count: int) -> bool:
    """Tell whether `shortlist` has to choose by sound."""
    return len(_index(bias).texts) > count > 0


class _Index:
    """A list's phrases of positive weight, by each way to spell their first word."""

    def __init__(self, bias: Bias) -> None:
        sought = [phrase for phrase in bias.phrases if phrase.weight > 0]
        self.texts = [" ".join(phrase.words) for phrase in sought]
        self._starting = defaultdict[str, list[Phrase]](list)
        for phrase in sought:
            for first in {phrase.words[0], *phrase.forms[0]}:
                self._starting[first].append(phrase)

    def find(self, words: list[str]) -> Iterator[str]:
        """Yield the phrases in these words, which may be spelled as a graph spells them."""
        for start, first in enumerate(words):
            for phrase in self._starting.get(first, ()):
                heard = words[start : start + len(phrase.words)]
                if len(heard) == len(phrase.words) and all(
                    word == own or word in forms
                    for word, own, forms in zip(heard, phrase.words, phrase.forms, strict=True)
                ):
                    yield " ".join(phrase.words)


_indices = WeakKeyDictionary[Bias, _Index]()


def _index(bias: Bias) -> _Index:
    if bias not in _indices:
        _indices[bias] = _Index(bias)
    return _indices[bias]
