"""The lexicon composed with the LM, read straight off the LM's trie.

Each LM state gets a prefix tree of the words that can follow it, with their scores pushed towards
the root. Once a branch holds a single word, the rest of its spelling is a tail that all n-grams
with the same word and next state share. That is nearly what determinising and minimising give,
but it needs no disambiguation symbols and takes one pass per token position.

k2's search has no epsilon arcs, so there are no back-off arcs: the last arc of a word leads to the
next LM state and, at the back-off cost, also to each state that this one backs off to.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csasr.graph.lexicon import Spelling
from csasr.lm.ngram import BOS, EOS, NgramModel
from csasr.lm.tree import ROOT, Ids

Scores = NDArray[np.float32]
START, NO_HISTORY = 0, 1
"""The nodes for the start of an utterance and for the LM's root."""


class Arcs(NamedTuple):
    """Columns of arcs. `word` is 0 on all but a word's last arc, and scores are natural logs."""

    src: Ids
    token: Ids
    word: Ids
    score: Scores
    dst: Ids

    def take(self, index: NDArray[np.intp] | NDArray[np.bool_]) -> "Arcs":
        return Arcs._make(column[index] for column in self)

    @classmethod
    def join(cls, parts: Sequence["Arcs"]) -> "Arcs":
        return cls._make(np.concatenate(columns) for columns in zip(*parts, strict=True))


class Lg(NamedTuple):
    """A transducer from tokens to words. Its first `len(final)` nodes are those between words."""

    arcs: Arcs
    final: Scores
    num_nodes: int


class Spellings:
    """Every spelling of the graph's words, in flat arrays and in dictionary order."""

    def __init__(self, by_word: Sequence[Sequence[Spelling]]) -> None:
        """`by_word` holds each LM word's spellings. Those that have any get labels from 1 up."""
        self.per_word = np.array([len(options) for options in by_word], dtype=np.int32)
        spellings = list(chain.from_iterable(by_word))
        order = sorted(range(len(spellings)), key=spellings.__getitem__)
        self.rank = np.argsort(order).astype(np.int32)
        self.label = np.repeat(np.cumsum(self.per_word > 0, dtype=np.int32), self.per_word)[order]
        self.length = np.array([len(spellings[i]) for i in order], dtype=np.int32)
        self._first = _starts(self.length)
        self._tokens = np.fromiter(chain.from_iterable(spellings[i] for i in order), np.int32)

    def token(self, spellings: Ids, position: Ids | int) -> Ids:
        return self._tokens[self._first[spellings] + position]


class _Branches(NamedTuple):
    """Spelled n-grams on their way through the trees: where each is, and the score still due."""

    node: Ids
    spelling: Ids
    score: Scores
    next_state: Ids

    def take(self, index: NDArray[np.intp] | NDArray[np.bool_]) -> "_Branches":
        return _Branches._make(column[index] for column in self)


def compose_lg(spellings: Spellings, lm: NgramModel) -> Lg:
    trie = lm.trie
    usable = _usable_ngrams(spellings, lm)
    states = np.flatnonzero(usable & (trie.state == np.arange(len(usable)))).astype(np.int32)
    node_of = np.zeros(len(usable), dtype=np.int32)
    node_of[states] = NO_HISTORY + np.arange(len(states))

    branches = _spelled_ngrams(np.flatnonzero(usable)[1:], spellings, lm, node_of)
    inner, last, num_nodes = _grow_trees(branches, spellings, NO_HISTORY + len(states))
    del branches
    for index, state, score in _backoffs(last.dst, lm):
        ends = last.take(index)
        inner.append(ends._replace(score=ends.score + score, dst=node_of[state]))
    arcs = Arcs.join(inner)
    del inner, last

    start = np.array([lm.start], dtype=np.int32)
    openings = []
    for _, state, score in _backoffs(start, lm):
        first = arcs.take(arcs.src == node_of[state])
        src = np.full_like(first.src, START)
        openings.append(first._replace(src=src, score=first.score + score))
    histories = np.concatenate([start, states])
    final, _ = lm.advance(histories, np.full_like(histories, EOS))
    return Lg(Arcs.join([*openings, arcs]), final.astype(np.float32), num_nodes)


def _usable_ngrams(spellings: Spellings, lm: NgramModel) -> NDArray[np.bool_]:
    """Return, for each node of the LM, whether all its words but a leading `<s>` are spelled."""
    usable = spellings.per_word[lm.tree.word] > 0
    usable[[ROOT, 1 + BOS]] = True
    for level in lm.tree.levels:
        usable[level] &= usable[lm.tree.parent[level]]
    return usable


def _spelled_ngrams(
    ngrams: NDArray[np.intp], spellings: Spellings, lm: NgramModel, node_of: Ids
) -> _Branches:
    """Return a branch for each spelling of each n-gram's last word, by history and spelling."""
    words = lm.tree.word[ngrams]
    owner, nth = _unroll(spellings.per_word[words])
    ngrams = ngrams[owner]
    branches = _Branches(
        node=node_of[lm.tree.parent[ngrams]],
        spelling=spellings.rank[_starts(spellings.per_word)[words[owner]] + nth],
        score=lm.log_prob[ngrams],
        next_state=lm.trie.state[ngrams],
    )
    return branches.take(np.argsort(pair_keys(branches.node, branches.spelling)))


def _grow_trees(
    branches: _Branches, spellings: Spellings, num_nodes: int
) -> tuple[list[Arcs], Arcs, int]:
    """Return the arcs inside words, the last arcs (which lead to LM states), and the node count."""
    inner, last, lone, lone_depths = [], [], [], []
    depth = 0
    while len(branches.node):
        ending = spellings.length[branches.spelling] == depth + 1
        last.append(_last_arcs(branches.take(ending), spellings))
        branches = branches.take(~ending)

        tokens = spellings.token(branches.spelling, depth)
        firsts = np.flatnonzero(np.diff(pair_keys(branches.node, tokens), prepend=-1))
        sizes = np.diff(firsts, append=len(tokens))
        best = np.maximum.reduceat(branches.score, firsts)
        lone.append(branches.take(firsts[sizes == 1]))
        lone_depths.append(np.full_like(lone[-1].node, depth))

        forks = sizes > 1
        firsts, best = firsts[forks], best[forks]
        nodes = np.arange(num_nodes, num_nodes + len(firsts), dtype=np.int32)
        inner.append(Arcs(branches.node[firsts], tokens[firsts], np.zeros_like(nodes), best, nodes))
        branches = branches.take(np.repeat(forks, sizes))
        branches = branches._replace(
            node=np.repeat(nodes, sizes[forks]),
            score=branches.score - np.repeat(best, sizes[forks]),
        )
        num_nodes += len(nodes)
        depth += 1

    branches = _Branches._make(map(np.concatenate, zip(*lone, strict=True)))
    tails, ends, num_nodes = _grow_tails(
        branches, np.concatenate(lone_depths), spellings, num_nodes
    )
    return inner + tails, Arcs.join([*last, ends]), num_nodes


def _grow_tails(
    lone: _Branches, depths: Ids, spellings: Spellings, num_nodes: int
) -> tuple[list[Arcs], Arcs, int]:
    """Lead each branch that is alone after its token at `depths` into its shared tail."""
    keys = pair_keys(lone.next_state, lone.spelling)
    _, examples, tail_of = np.unique(keys, return_index=True, return_inverse=True)
    tails = lone.take(examples)
    # A tail's nodes come after its tokens at `earliest` up to the last but one.
    earliest = depths[examples]
    np.minimum.at(earliest, tail_of, depths)
    sizes = spellings.length[tails.spelling] - 1 - earliest
    first_node = num_nodes + _starts(sizes)

    tokens = spellings.token(lone.spelling, depths)
    entry = first_node[tail_of] + depths - earliest[tail_of]
    entering = Arcs(lone.node, tokens, np.zeros_like(entry), lone.score, entry)

    owner, nth = _unroll(sizes - 1)
    src = first_node[owner] + nth
    tokens = spellings.token(tails.spelling[owner], earliest[owner] + nth + 1)
    along = Arcs(src, tokens, np.zeros_like(src), np.zeros(len(src), np.float32), src + 1)

    tails = tails._replace(node=first_node + sizes - 1, score=np.zeros_like(tails.score))
    return [entering, along], _last_arcs(tails, spellings), num_nodes + int(sizes.sum())


def _last_arcs(branches: _Branches, spellings: Spellings) -> Arcs:
    tokens = spellings.token(branches.spelling, spellings.length[branches.spelling] - 1)
    words = spellings.label[branches.spelling]
    return Arcs(branches.node, tokens, words, branches.score, branches.next_state)


def _backoffs(states: Ids, lm: NgramModel) -> Iterator[tuple[NDArray[np.intp], Ids, Scores]]:
    """For 0, 1, 2... back-offs, yield which states get that far, where to, and at what score."""
    trie = lm.trie
    index, scores = np.arange(len(states)), np.zeros(len(states), dtype=np.float32)
    while len(index):
        yield index, states, scores
        going_on = states != ROOT
        index, states = index[going_on], states[going_on]
        scores = scores[going_on] + trie.backoff[states]
        states = trie.state[trie.suffix[states]]


def pair_keys(major: Ids, minor: Ids) -> NDArray[np.int64]:
    """Return one integer for each pair, which sorts as the pairs do."""
    keys = major.astype(np.int64)
    keys <<= 32
    keys += minor
    return keys


def _starts(sizes: Ids) -> Ids:
    return np.cumsum(sizes, dtype=np.int32) - sizes


def _unroll(sizes: Ids) -> tuple[Ids, Ids]:
    """Return each item's group and its place in it: sizes 2, 1 give (0, 0, 1) and (0, 1, 0)."""
    owner = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    return owner, np.arange(len(owner), dtype=np.int32) - _starts(sizes)[owner]
