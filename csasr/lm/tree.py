"""Which n-grams a model holds, without their weights, and look-ups of many at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]

ROOT = 0
ABSENT = -1


@dataclass(frozen=True, eq=False)
class NgramTree:
    """A prefix-closed set of n-grams, as nodes sorted by parent and then by word.

    Node 0 is the empty n-gram, and node `1 + w` is the unigram of word `w`. The bigrams follow,
    then the trigrams, and so on. The root has `ABSENT` as its parent and its word.

    Attributes:
        parent: For each node, the node of its n-gram without the last word: its context.
        word: For each node, the id of its last word.
    """

    parent: Ids
    word: Ids

    @classmethod
    def from_ngrams(cls, num_words: int, ngrams: Sequence[Ids]) -> tuple["NgramTree", list[Ids]]:
        """Return the tree of all words, these n-grams and their prefixes, and each n-gram's node.

        Each array in `ngrams` holds word ids, with shape (count, length), in any order.
        """
        parents = [np.array([ABSENT]), np.full(num_words, ROOT)]
        words = [np.array([ABSENT]), np.arange(num_words)]
        nodes = [table[:, 0] + 1 for table in ngrams]
        for column in range(1, max(table.shape[1] for table in ngrams)):
            longer = [i for i, table in enumerate(ngrams) if table.shape[1] > column]
            keys = [nodes[i].astype(np.int64) * num_words + ngrams[i][:, column] for i in longer]
            distinct, ranks = np.unique(np.concatenate(keys), return_inverse=True)
            found = (ranks + sum(map(len, words))).astype(np.int32)
            for i in longer:
                nodes[i], found = np.split(found, [len(nodes[i])])
            parents.append(distinct // num_words)
            words.append(distinct % num_words)
        tree = cls(np.concatenate(parents, dtype=np.int32), np.concatenate(words, dtype=np.int32))
        return tree, nodes

    def __len__(self) -> int:
        return len(self.word)

    @cached_property
    def first_child(self) -> Ids:
        """The children of node `n` are the nodes `first_child[n]` up to `first_child[n + 1]`."""
        return np.bincount(self.parent + 1, minlength=len(self) + 1).cumsum(dtype=np.int32)

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes of the unigrams, of the bigrams, and so on. None of them is empty."""
        levels = []
        start = 1
        while start < len(self):
            stop = int(np.searchsorted(self.parent, np.int32(start)))
            levels.append(slice(start, stop))
            start = stop
        return levels

    @cached_property
    def suffix(self) -> Ids:
        """For each node, its longest proper suffix in the tree: where it backs off to."""
        suffix = np.full(len(self), ROOT, dtype=np.int32)
        for level in self.levels[1:]:
            nodes = np.arange(level.start, level.stop)
            contexts = self.parent[level]
            while len(nodes):
                contexts = suffix[contexts]
                suffix[nodes] = self.child(contexts, self.word[nodes])
                missed = suffix[nodes] == ABSENT
                nodes, contexts = nodes[missed], contexts[missed]
        return suffix

    def child(self, nodes: Ids, words: Ids) -> Ids:
        """Return the node that extends each of `nodes` by its word, or `ABSENT`."""
        keys = _keys(nodes, words)
        # Searching in sorted order stays in the cache, which more than pays for the sort.
        order = np.argsort(keys)
        found = np.empty(len(keys), dtype=np.int32)
        found[order] = np.searchsorted(self._sorted_keys[:-1], keys[order])
        found[self._sorted_keys[found] != keys] = ABSENT
        return found

    def ngrams(self, nodes: slice, length: int) -> Ids:
        """Return the word ids, shaped (count, length), of nodes that lie in one level."""
        columns = [self.word[nodes]]
        contexts = self.parent[nodes]
        for _ in range(length - 1):
            columns.append(self.word[contexts])
            contexts = self.parent[contexts]
        return np.stack(columns[::-1], axis=1)

    @cached_property
    def _sorted_keys(self) -> NDArray[np.int64]:
        return _keys(self.parent, self.word)


def _keys(nodes: Ids, words: Ids) -> NDArray[np.int64]:
    return (nodes.astype(np.int64) << 32) + words
