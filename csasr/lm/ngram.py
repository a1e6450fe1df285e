"""A back-off n-gram model in flat arrays. All scores are natural logarithms."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csasr.lm.tree import ABSENT, ROOT, Ids, NgramTree

SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
UNK, BOS, EOS = range(len(SPECIAL_WORDS))
NEVER = -99 * math.log(10)
"""The log-probability of what cannot occur, such as `<s>`. It is ARPA's -99, so it is finite."""


class Trie(NamedTuple):
    """A model as an automaton that Numba functions can take. `csasr.lm.step.step` walks it.

    Each array has one entry per node of the `NgramTree`: node 0 is the empty history, node `1 + w`
    is the unigram of word `w`, and longer n-grams follow, so a node's parent and suffix come
    before it. A node `n` is a state if `state[n] == n`.

    Attributes:
        word: The id of the n-gram's last word.
        log_prob: The log-probability of that word after the words before it.
        backoff: What is added on leaving this history for `suffix`. It can be positive.
        first_child: The n-grams that extend node `n` are `first_child[n]` up to
            `first_child[n + 1]`, sorted by word. This array has one more entry than the others.
        suffix: The longest proper suffix that is a node (not always a state); 0 for the root.
        state: The state after this n-gram: its longest suffix, itself included, that has children
            or a back-off weight. So `n` backs off to the state `state[suffix[n]]`.
    """

    word: Ids
    log_prob: NDArray[np.float32]
    backoff: NDArray[np.float32]
    first_child: Ids
    suffix: Ids
    state: Ids


@dataclass(frozen=True, eq=False)
class NgramModel:
    """A back-off model: the n-grams, and two weights for each.

    Attributes:
        words: The vocabulary by id. It starts with `SPECIAL_WORDS`.
        tree: The n-grams.
        log_prob: For each node, the log-probability of its last word in its context.
        backoff: For each node, its back-off weight as a context.
    """

    words: tuple[str, ...]
    tree: NgramTree
    log_prob: NDArray[np.float32]
    backoff: NDArray[np.float32]

    @property
    def order(self) -> int:
        return len(self.tree.levels)

    @property
    def history_length(self) -> int:
        """How many words of history count: `order - 1`, unless the top order has back-offs."""
        return self.order - 1 + bool(self.backoff[self.tree.levels[-1]].any())

    @property
    def counts(self) -> list[int]:
        """How many unigrams, bigrams and so on the model holds."""
        return [level.stop - level.start for level in self.tree.levels]

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def trie(self) -> Trie:
        tree = self.tree
        state = np.arange(len(tree), dtype=np.int32)
        matters = (np.diff(tree.first_child) > 0) | (self.backoff != 0)
        for level in tree.levels:
            state[level] = np.where(matters[level], state[level], state[tree.suffix[level]])
        return Trie(tree.word, self.log_prob, self.backoff, tree.first_child, tree.suffix, state)

    @property
    def start(self) -> int:
        """The state at the start of a sentence, after `<s>`."""
        return int(self.trie.state[1 + BOS])

    def encode(self, words: Iterable[str]) -> Ids:
        """Return the ids of words, with `UNK` for those outside the vocabulary."""
        ids = self.ids
        return np.array([ids.get(word, UNK) for word in words], dtype=np.int32)

    def encode_sentences(self, sentences: Iterable[Iterable[str]]) -> Ids:
        """Return the ids of sentences as one stream, each from `BOS` to `EOS`."""
        return self.encode(word for words in sentences for word in ("<s>", *words, "</s>"))

    def score(self, words: Iterable[str]) -> float:
        """Return the log-probability of a sentence, its end included."""
        return float(self.score_stream(self.encode_sentences([words]))[1:].sum())

    def score_stream(self, stream: Ids) -> NDArray[np.float64]:
        """Return the log-probability of each id in a stream from `encode_sentences`."""
        nodes = stream + 1
        scores = self.log_prob[nodes].astype(np.float64)
        inside = np.flatnonzero(stream != BOS)
        # Each pass lets every word see one more word of its history.
        for _ in range(self.history_length):
            scores[inside], nodes[inside] = self.advance(nodes[inside - 1], stream[inside])
        return scores

    def advance(self, contexts: Ids, words: Ids) -> tuple[NDArray[np.float64], Ids]:
        """Return each word's log-probability after its context node, and the n-gram matched."""
        scores = np.zeros(len(words))
        nodes = words + 1
        pending = np.flatnonzero(contexts != ROOT)
        contexts = contexts[pending]
        while len(pending):
            found = self.tree.child(contexts, words[pending])
            missed = found == ABSENT
            nodes[pending[~missed]] = found[~missed]
            scores[pending[missed]] += self.backoff[contexts[missed]]
            contexts = self.tree.suffix[contexts]
            going_on = missed & (contexts != ROOT)
            pending, contexts = pending[going_on], contexts[going_on]
        return scores + self.log_prob[nodes], nodes

    def lower_log_prob(self, nodes: slice | Ids) -> NDArray[np.float64]:
        """Return the log-probability of each node's word in its context's back-off context."""
        return self.advance(self.tree.suffix[self.tree.parent[nodes]], self.tree.word[nodes])[0]
