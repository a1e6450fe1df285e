"""The words that are on a list of hotwords, for B-MER and U-MER."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from csasr.scoring.cross_script import cross_script_matches
from csasr.scoring.matching import Texts
from csasr.scoring.ragged import Mask, Ragged
from csasr.scoring.words import scored_words


@dataclass(slots=True)
class _Trie:
    """`rows` are the utterances whose own lists have the phrase that ends here."""

    children: dict[str, "_Trie"] = field(default_factory=dict)
    everywhere: bool = False
    rows: set[int] = field(default_factory=set)

    def add(self, words: Sequence[str]) -> "_Trie":
        node = self
        for word in words:
            node = node.children.setdefault(word, _Trie())
        return node


def biased_words(
    texts: Texts, hotwords: Iterable[str], own_lists: Sequence[Sequence[str] | None]
) -> tuple[Mask, Mask]:
    """Return which reference and hypothesis words are within a listed phrase, in either script.

    Args:
        hotwords: Phrases that are listed for every utterance.
        own_lists: Each utterance's further phrases.
    """
    hotwords = list(hotwords)
    phrases = {
        phrase: scored_words(phrase) for phrase in {*hotwords, *chain(*filter(None, own_lists))}
    }
    root = _Trie()
    ends = {phrase: root.add(words) for phrase, words in phrases.items()}
    for phrase in hotwords:
        ends[phrase].everywhere = True
    for row, own in enumerate(own_lists):
        for phrase in own or ():
            ends[phrase].rows.add(row)
    listed = _listed_spellings(texts.vocabulary, set(chain.from_iterable(phrases.values())))
    return _mark(texts.refs, root, listed), _mark(texts.hyps, root, listed)


def _listed_spellings(vocabulary: Sequence[str], listed: set[str]) -> dict[int, list[str]]:
    """Return the listed words that each word of the vocabulary counts as, if any."""
    spellings = defaultdict(list, {i: [w] for i, w in enumerate(vocabulary) if w in listed})
    words = [*vocabulary, *sorted(listed)]
    left = Ragged(np.arange(len(vocabulary)), np.array([0, len(vocabulary)]))
    right = Ragged(np.arange(len(vocabulary), len(words)), np.array([0, len(listed)]))
    for i, j in cross_script_matches(left, right, words).tolist():
        spellings[i].append(words[len(vocabulary) + j])
    return dict(spellings)


def _mark(text: Ragged, root: _Trie, listed: dict[int, list[str]]) -> Mask:
    marked = np.zeros(len(text.values), np.bool_)
    openers = [i for i, words in listed.items() if not root.children.keys().isdisjoint(words)]
    starts = np.flatnonzero(np.isin(text.values, openers))
    values, bounds = text.values.tolist(), text.bounds.tolist()
    for start, row in zip(starts.tolist(), text.rows[starts].tolist(), strict=True):
        nodes, end = [root], start
        while nodes and end < bounds[row + 1]:
            words = listed.get(values[end], ())
            nodes = [node.children[w] for node in nodes for w in words if w in node.children]
            end += 1
            if any(node.everywhere or row in node.rows for node in nodes):
                marked[start:end] = True
    return marked
