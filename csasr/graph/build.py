"""Building a decoding graph from a lexicon and an n-gram model."""

import logging
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from csasr.errors import CsasrError
from csasr.graph.graph import Graph
from csasr.graph.lexicon import Lexicon, Spelling
from csasr.graph.lg import NO_HISTORY, Spellings, compose_lg
from csasr.graph.topology import apply_ctc_topology
from csasr.lm.ngram import BOS, EOS, SPECIAL_WORDS, NgramModel
from csasr.text.tokens import TokenTable

logger = logging.getLogger(__name__)

_PEAK_BYTES_PER_ARC = 50
_MAX_ARCS = 2**31 - 1
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def build_graph(
    lexicon: Lexicon, lm: NgramModel, tokens: TokenTable, max_memory_gb: float | None = None
) -> Graph:
    """Return the HLG of the words that are in both the lexicon and the LM.

    A spelling that holds a token which is never emitted, such as `[UNK]`, counts as none. A build
    that would need more than `max_memory_gb`, or than the machine has, is refused before it starts.
    """
    by_word = _audible_spellings(lexicon, lm, tokens)
    spelled = {word: options for word, options in zip(lm.words, by_word, strict=True) if options}
    if not spelled:
        raise CsasrError(
            "None of the LM's words can be spelled with this model's tokens. "
            "Use an LM of lower-case words in the model's languages."
        )
    unspelled = [word for word in lm.words[len(SPECIAL_WORDS) :] if word not in spelled]
    if unspelled:
        logger.warning(
            "%d of the LM's words have no spelling and are left out of the graph, such as: %s",
            len(unspelled),
            " ".join(unspelled[:5]),
        )
    _check_size(by_word, lm, max_memory_gb)

    lg = compose_lg(Spellings(by_word), lm)
    fst, nodes = apply_ctc_topology(lg)
    return Graph(
        fst=fst,
        words=("<eps>", *spelled),
        lexicon_text=Lexicon(spelled).to_text(tokens),
        boundary_states=np.flatnonzero(nodes < len(lg.final)).astype(np.int32),
        backoff_states=np.flatnonzero(nodes == NO_HISTORY).astype(np.int32),
        token_digest=tokens.digest,
        num_unspelled=len(unspelled),
    )


def build_token_graph(
    token_lm: NgramModel, tokens: TokenTable, max_memory_gb: float | None = None
) -> Graph:
    """Return the graph for shallow fusion with an LM over token symbols: any word can come out."""
    lexicon = Lexicon({symbol: [(token,)] for symbol, token in tokens.ids.items()})
    return replace(build_graph(lexicon, token_lm, tokens, max_memory_gb), of_pieces=True)


def _audible_spellings(
    lexicon: Lexicon, lm: NgramModel, tokens: TokenTable
) -> list[list[Spelling]]:
    """Return the spellings of each of the LM's words, less those that can never be heard."""
    known = set(range(len(tokens)))
    audible = known.difference(tokens.silent)
    by_word = []
    for word in lm.words:
        options = lexicon.get(word, ())
        by_word.append([option for option in options if option and audible.issuperset(option)])
        if len(by_word[-1]) < len(options) and not all(map(known.issuperset, options)):
            raise CsasrError(
                f"The lexicon spells '{word}' with a token that this model lacks. "
                "Make the lexicon with this model's tokenizer."
            )
    by_word[BOS] = by_word[EOS] = []
    return by_word


def _check_size(by_word: list[list[Spelling]], lm: NgramModel, max_memory_gb: float | None) -> None:
    """Estimate the arcs: each n-gram enters a tail, and each LM state has a tail of its own."""
    counts = np.array([len(options) for options in by_word])
    lengths = np.array([sum(map(len, options)) for options in by_word])
    words = lm.trie.word[1:]
    state_words = words[lm.trie.state[1:] == np.arange(1, len(words) + 1)]
    arcs = 2 * counts[words].sum() + 5 * lengths[state_words].sum()
    arcs += 2 * lm.history_length * counts[state_words].sum()
    needed_gb = arcs * _PEAK_BYTES_PER_ARC / 1e9
    limit_gb = min(max_memory_gb or _memory_gb(), _MAX_ARCS * _PEAK_BYTES_PER_ARC / 1e9)
    if needed_gb > limit_gb:
        raise CsasrError(
            f"A graph of this LM's {len(words):,} n-grams would have about {arcs:,} arcs and take "
            f"{needed_gb:.3g} GB to build, but the limit is {limit_gb:.3g} GB. "
            "Make the LM smaller with `csasr lm prune`, and use the whole one for rescoring."
        )


def _memory_gb() -> float:
    """Return the memory of this machine, or of its container if that is less."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        memory = min(memory, int(limit))
    return memory / 1e9
