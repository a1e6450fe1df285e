"""HLG by general composition and determinisation in k2, in the steps that icefall takes.

This is the oracle of the graph tests and the baseline of the build benchmark.
"""

from collections import Counter

import k2
import numpy as np
import torch

from csasr.graph.lexicon import Lexicon
from csasr.lm.ngram import BOS, EOS, NgramModel


def compile_hlg(lexicon: Lexicon, lm: NgramModel, num_tokens: int, optimise: bool = True) -> k2.Fsa:
    """Return an HLG from token id + 1 to the LM's word ids. Label 0 is epsilon.

    Optimising determinises LG and removes its epsilons. k2 does the latter as for an acceptor, so
    of two homophones that lead to the same LM state only the likelier is left.
    """
    backoff_word = len(lm.words)
    lexicon_fst = k2.arc_sort(_lexicon_fst(lexicon, lm, num_tokens, backoff_word))
    lg = k2.connect(k2.compose(lexicon_fst, k2.arc_sort(_grammar_fsa(lm, backoff_word))))
    if optimise:
        lg = k2.connect(k2.determinize(lg))
    lg.labels = torch.where(lg.labels >= num_tokens, 0, lg.labels)
    words = lg.aux_labels.values if optimise else lg.aux_labels
    words[words == backoff_word] = 0
    if optimise:
        lg = k2.connect(k2.remove_epsilon(lg))
        lg.aux_labels = lg.aux_labels.remove_values_eq(0)
    topology = k2.ctc_topo(num_tokens - 1)
    topology.labels = torch.where(topology.labels >= 0, topology.labels + 1, topology.labels)
    return k2.arc_sort(k2.connect(k2.compose(topology, k2.arc_sort(lg))))


def _lexicon_fst(lexicon: Lexicon, lm: NgramModel, num_tokens: int, backoff_word: int) -> k2.Fsa:
    """Token `num_tokens` is #0. Homophones and prefixes of other words end in #1, #2 and so on."""
    entries = [(lm.ids[w], spelling) for w in lexicon if w in lm.ids for spelling in lexicon[w]]
    uses = Counter(spelling for _, spelling in entries)
    prefixes = {spelling[:n] for spelling in uses for n in range(1, len(spelling))}
    seen: Counter[tuple[int, ...]] = Counter()
    arcs = [(0, 0, num_tokens, backoff_word)]
    num_states = 1
    for word, spelling in entries:
        seen[spelling] += 1
        if uses[spelling] > 1 or spelling in prefixes:
            spelling = (*spelling, num_tokens + seen[spelling])
        path = [0, *range(num_states, num_states + len(spelling) - 1), 0]
        num_states += len(spelling) - 1
        arcs += [(path[i], path[i + 1], t, 0 if i else word) for i, t in enumerate(spelling)]
    table = torch.tensor(sorted([*arcs, (0, num_states, -1, -1)]), dtype=torch.int32)
    words = table[:, 3].clone()
    table[:, 3] = 0
    return k2.Fsa(table, aux_labels=words)


def _grammar_fsa(lm: NgramModel, backoff_word: int) -> k2.Fsa:
    """One state for each history, the first being `<s>`, with back-off arcs labelled #0."""
    trie = lm.trie
    nodes = np.arange(len(trie.word))
    states = nodes[trie.state == nodes]
    states = np.concatenate([[lm.start], states[states != lm.start]])
    number = np.zeros(len(nodes), dtype=np.int32)
    number[states] = np.arange(len(states))

    ngrams = nodes[1:][trie.word[1:] != BOS]
    ends = trie.word[ngrams] == EOS
    histories = states[states != 0]
    src = number[np.concatenate([lm.tree.parent[ngrams], histories])]
    dst = [np.where(ends, len(states), number[trie.state[ngrams]])]
    dst.append(number[trie.state[trie.suffix[histories]]])
    # Word 0 is <unk>, which k2 would take for epsilon.
    words = np.where(trie.word[ngrams] == 0, backoff_word + 1, trie.word[ngrams])
    labels = [np.where(ends, -1, words), np.full(len(histories), backoff_word)]
    scores = np.concatenate([trie.log_prob[ngrams], trie.backoff[histories]]).view(np.int32)
    table = np.stack([src, np.concatenate(dst), np.concatenate(labels), scores], axis=1)
    return k2.Fsa(torch.from_numpy(table[np.argsort(src, kind="stable")].astype(np.int32)))
