"""The lexicon composed with the LM, read straight off the LM's trie.

Each LM state gets a prefix tree of the words that can follow it, with their scores pushed towards
the root. Once a branch holds a single word, the rest of its spelling is a tail that all n-grams
with the same word and next state share. That is nearly what determinising and minimising give,
but it needs no disambiguation symbols and takes one pass per token position.

k2's search has no epsilon arcs, so there are no back-off arcs: the last arc of a word leads to the
next LM state and, at the back-off cost, also to each state that this one backs off to.

A class such as `<name>` is spelled out once, however many n-grams hold it. Each of those gets a
copy of its first arcs only, and after a member the LM's history is the class alone.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csasr.lm.classes import EXIT, Classes
from csasr.lm.ngram import BOS, EOS, NgramModel
from csasr.lm.tree import ROOT, Ids

Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]
START, NO_HISTORY = 0, 1
"""The nodes for the start of an utterance and for the LM's root."""


class Arcs(NamedTuple):
    """Columns of arcs. `word` is 0 on all but a word's last arc, and scores are natural logs."""

    src: Ids
    token: Ids
    word: Ids
    score: Scores
    dst: Ids

    def take(self, index: NDArray[np.intp] | Mask) -> "Arcs":
        return Arcs._make(_take(self, index))

    @classmethod
    def join(cls, parts: Sequence["Arcs"]) -> "Arcs":
        return cls._make(np.concatenate(columns) for columns in zip(*parts, strict=True))


class Lg(NamedTuple):
    """A transducer from tokens to words.

    Its first `len(final)` nodes are the LM's states. Those between the words of a class's members
    follow, and from `first_inner` on, those inside words.
    """

    arcs: Arcs
    final: Scores
    first_inner: int
    num_nodes: int


class Spellings:
    """Every spelling of the graph's words, in flat arrays and in dictionary order."""

    def __init__(self, by_word: Mapping[str, Sequence[str]]) -> None:
        """`by_word` is `Lexicon.coded` for the LM's words, in order, and then those of its classes.

        Words that have a spelling get labels from 1 up.
        """
        self.words = list(by_word)
        self.per_word = np.fromiter(map(len, by_word.values()), np.int32)
        spellings = list(chain.from_iterable(by_word.values()))
        order = np.array(sorted(range(len(spellings)), key=spellings.__getitem__))
        self.rank = np.argsort(order).astype(np.int32)
        self.label = np.repeat(np.cumsum(self.per_word > 0, dtype=np.int32), self.per_word)[order]
        lengths = np.fromiter(map(len, spellings), np.int32)
        self.length, self._first = lengths[order], _starts(lengths)[order]
        self._tokens = np.frombuffer("".join(spellings).encode("utf-32-le", "surrogatepass"), "<i4")

    def token(self, spellings: Ids, position: Ids | int) -> Ids:
        return self._tokens[self._first[spellings] + position]


class _Words(NamedTuple):
    """Arcs of whole words, by their ids in `Spellings`, between states of the LM or its classes."""

    src: Ids
    word: Ids
    score: Scores
    dst: Ids


class _Branches(NamedTuple):
    """Spelled n-grams on their way through the trees: where each is, and the score still due."""

    node: Ids
    spelling: Ids
    score: Scores
    next_state: Ids

    def take(self, index: NDArray[np.intp] | Mask) -> "_Branches":
        return _Branches._make(_take(self, index))


def compose_lg(spellings: Spellings, lm: NgramModel, classes: Classes) -> Lg:
    trie = lm.trie
    ngrams, entries = _usable_ngrams(spellings, lm, lm.encode(classes))
    is_history = ngrams | (entries & (lm.tree.parent == ROOT))
    states = np.flatnonzero(is_history & (trie.state == np.arange(len(lm.tree)))).astype(np.int32)
    members, roots = _member_words(spellings, lm, classes)
    # The states of the classes are numbered on from the LM's nodes.
    all_states = np.concatenate([states, np.arange(len(lm.tree), max([0, *roots]) + 1)])
    node_of = np.zeros(max(len(lm.tree), all_states[-1] + 1), dtype=np.int32)
    node_of[all_states] = NO_HISTORY + np.arange(len(all_states))

    ngrams[[ROOT, 1 + BOS]] = False
    columns = zip((lm.tree.parent, trie.word, trie.log_prob, trie.state), members, strict=True)
    words = _Words._make(np.concatenate([own[ngrams], theirs]) for own, theirs in columns)
    branches = _spelled(words, spellings, node_of)
    del words
    first_inner = NO_HISTORY + len(all_states)
    inner, last, num_nodes = _grow_trees(branches, spellings, first_inner)
    del branches
    for index, state, score in _backoffs(last.dst, lm):
        ends = last.take(index)
        inner.append(ends._replace(score=ends.score + score, dst=node_of[state]))
    arcs = Arcs.join(inner)
    del inner, last

    entering = []
    for tag, root in zip(classes, roots, strict=True):
        own = np.flatnonzero(entries & (trie.word == lm.ids[tag]))
        first = arcs.take(arcs.src == node_of[root])
        entering.append(_copied(first, node_of[lm.tree.parent[own]], trie.log_prob[own]))
    start = np.array([lm.start], dtype=np.int32)
    openings = [
        _copied(part.take(part.src == node_of[state]), np.array([START], dtype=np.int32), score)
        for _, state, score in _backoffs(start, lm)
        for part in [arcs, *entering]
    ]
    histories = np.concatenate([start, states])
    final, _ = lm.advance(histories, np.full_like(histories, EOS))
    arcs = Arcs.join([*openings, *entering, arcs])
    return Lg(arcs, final.astype(np.float32), first_inner, num_nodes)


def _usable_ngrams(spellings: Spellings, lm: NgramModel, tags: Ids) -> tuple[Mask, Mask]:
    """Return which of the LM's nodes the graph can reach: those that end in a word, or a class.

    All their other words must be spelled, but for a first one that is `<s>` or a class.
    """
    tree = lm.tree
    ngrams, entries = spellings.per_word[tree.word] > 0, np.isin(tree.word, tags)
    ngrams[[ROOT, 1 + BOS]] = True
    is_history = ngrams | entries
    for level in tree.levels[1:]:
        reached = is_history[tree.parent[level]]
        entries[level] &= reached
        is_history[level] = ngrams[level] = ngrams[level] & reached
    return ngrams, entries


def _member_words(
    spellings: Spellings, lm: NgramModel, classes: Classes
) -> tuple[_Words, list[int]]:
    """Return the classes' automata as arcs of word ids, and the state in which each starts."""
    ids = {word: index for index, word in enumerate(spellings.words)} if classes else {}
    rows, roots = [], []
    first = len(lm.tree)
    for tag, word_class in classes.items():
        after = lm.trie.state[1 + lm.ids[tag]]
        for state, arcs in enumerate(word_class.states, first):
            rows += [
                (state, ids[w], s, after if dst == EXIT else first + dst) for w, s, dst in arcs
            ]
        first += len(word_class.states)
        roots.append(first - 1)
    table = np.array(rows, dtype=list(zip(_Words._fields, ("i4", "i4", "f4", "i4"), strict=True)))
    return _Words._make(table[name] for name in _Words._fields), roots


def _spelled(words: _Words, spellings: Spellings, node_of: Ids) -> _Branches:
    """Return a branch for each spelling of each arc's word, by source and spelling."""
    owner, nth = _unroll(spellings.per_word[words.word])
    branches = _Branches(
        node=node_of[words.src][owner],
        spelling=spellings.rank[_starts(spellings.per_word)[words.word][owner] + nth],
        score=words.score[owner],
        next_state=words.dst[owner],
    )
    return branches.take(np.argsort(pair_keys(branches.node, branches.spelling)))


def _copied(arcs: Arcs, sources: Ids, scores: Scores) -> Arcs:
    """Return the arcs once for each source, with its score added."""
    copies = arcs.take(np.tile(np.arange(len(arcs.src)), len(sources)))
    return copies._replace(
        src=sources.repeat(len(arcs.src)), score=copies.score + scores.repeat(len(arcs.src))
    )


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
        going_on = (states != ROOT) & (states < len(lm.tree))
        index, states = index[going_on], states[going_on]
        scores = scores[going_on] + trie.backoff[states]
        states = trie.state[trie.suffix[states]]


def pair_keys(major: Ids, minor: Ids) -> NDArray[np.int64]:
    """Return one integer for each pair, which sorts as the pairs do."""
    keys = major.astype(np.int64)
    keys <<= 32
    keys += minor
    return keys


def _take(columns: Iterable[NDArray[Any]], index: NDArray[np.intp] | Mask) -> list[NDArray[Any]]:
    """Positions are found once for all columns, which is several times faster than a mask."""
    positions = np.flatnonzero(index) if index.dtype == bool else index
    return [column.take(positions) for column in columns]


def _starts(sizes: Ids) -> Ids:
    return np.cumsum(sizes, dtype=np.int32) - sizes


def _unroll(sizes: Ids) -> tuple[Ids, Ids]:
    """Return each item's group and its place in it: sizes 2, 1 give (0, 0, 1) and (0, 1, 0)."""
    owner = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    return owner, np.arange(len(owner), dtype=np.int32) - _starts(sizes)[owner]
