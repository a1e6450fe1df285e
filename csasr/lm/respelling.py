"""Respelling a text's Hindi where a romanisation has several meanings: `ki` is की or कि."""

from collections.abc import Sequence
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from csasr.lm.ngram import UNK, NgramModel
from csasr.lm.tree import ROOT, Ids
from csasr.text.spelling import SpellingTable
from csasr.text.tagged_word import TaggedWord
from csasr.text.transliterate import is_common_word

_EDGES = TaggedWord("<s>", ""), TaggedWord("</s>", "")
_PASSES = 2
# What the typed letters count for, against the context.
_PRIOR_SCALE = 3.0
# Whatever the model gives `<unk>`, a word that it lacks is about as likely as its rarest ones.
_UNKNOWN_LOG_PROB = -16.0


class Respeller:
    """Applies a table to many sentences at once. With a `guide`, context picks among meanings."""

    def __init__(self, table: SpellingTable, guide: NgramModel | None = None) -> None:
        self._table, self._guide = table, guide
        self._options: dict[str, dict[TaggedWord, float]] = {}

    def __call__(self, sentences: Sequence[Sequence[TaggedWord]]) -> list[list[TaggedWord]]:
        flags = chain.from_iterable((False, *self._table.applies_to(s), False) for s in sentences)
        words = [word for sentence in sentences for word in (_EDGES[0], *sentence, _EDGES[1])]
        typed = {at: words[at].word for at in compress(range(len(words)), flags)}
        distinct = dict.fromkeys(typed.values())
        self._options |= self._table.options(w for w in distinct if w not in self._options)
        usual = {word: next(iter(self._options[word])) for word in distinct}
        for at, word in typed.items():
            words[at] = usual[word]
        open_words = {at: own for at, word in typed.items() if len(own := self._options[word]) > 1}
        if self._guide and open_words:
            is_rare = [not is_common_word(typed[at]) for at in open_words]
            _choose(words, open_words, is_rare, self._guide)
        stops = np.cumsum([len(sentence) + 2 for sentence in sentences]).tolist()
        return [
            words[stop - len(s) - 1 : stop - 1] for stop, s in zip(stops, sentences, strict=True)
        ]


def _choose(
    words: list[TaggedWord],
    options: dict[int, dict[TaggedWord, float]],
    is_rare: list[bool],
    guide: NgramModel,
) -> None:
    """Put in each open place the option that fits best among its neighbours' latest choices."""
    stream = guide.encode([word for word, _ in words])
    offered = list(chain.from_iterable(options.values()))
    ids = guide.encode([word for word, _ in offered])
    places, counts = np.array(list(options)), np.array([len(own) for own in options.values()])
    around, firsts = places.repeat(counts), counts.cumsum() - counts
    # A rare word's options were scored with their frequencies, so only the context may add to that.
    unigrams = guide.log_prob[1 + ids]
    frequencies = np.where(ids == UNK, _UNKNOWN_LOG_PROB, unigrams) * ~np.repeat(is_rare, counts)
    behind = np.array([nats for own in options.values() for nats in own.values()])
    priors = frequencies - unigrams - _PRIOR_SCALE * behind
    for _ in range(_PASSES):
        scores = priors + _window_scores(stream, around, ids, guide)
        chosen = np.lexsort((-scores, around))[firsts]
        stream[places] = ids[chosen]
    for at, index in zip(options, chosen.tolist(), strict=True):
        words[at] = offered[index]


def _window_scores(stream: Ids, places: Ids, ids: Ids, guide: NgramModel) -> NDArray[np.float64]:
    """Return the part of the stream's log-probability that depends on each id in its place."""
    nodes, total = np.full(len(ids), ROOT, dtype=np.int32), np.zeros(len(ids))
    for offset in range(1 - guide.order, guide.order):
        words = stream.take(places + offset, mode="wrap") if offset else ids
        scores, nodes = guide.advance(nodes, words)
        total += scores * (offset >= 0)
    return total
