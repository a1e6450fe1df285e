"""Building a decoding graph from a lexicon and an n-gram model."""

import logging
import os
import re
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from csasr.errors import CsasrError
from csasr.graph.graph import Graph
from csasr.graph.lexicon import Lexicon
from csasr.graph.lg import NO_HISTORY, Spellings, compose_lg
from csasr.graph.topology import apply_ctc_topology, split_lg
from csasr.lm.classes import Classes
from csasr.lm.ngram import BOS, EOS, SPECIAL_WORDS, NgramModel
from csasr.text.tokens import TokenTable

logger = logging.getLogger(__name__)

_PEAK_BYTES_PER_ARC = 50
_FIRST_TOKENS, _ARCS_PER_CLASS_WORD = 200, 40
_MAX_ARCS = 2**31 - 1
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def build_graph(
    lexicon: Lexicon,
    lm: NgramModel,
    tokens: TokenTable,
    max_memory_gb: float | None = None,
    classes: Classes | None = None,
) -> Graph:
    """Return the HLG of the words that are in both the lexicon and the LM, or one of its classes.

    A spelling that holds a token which is never emitted, such as `[UNK]`, counts as none. A build
    that would need more than `max_memory_gb`, or than the machine has, is refused before it starts.
    """
    classes = classes or {}
    if unused := [tag for tag in classes if tag not in lm.ids]:
        raise CsasrError(
            f"The LM has no {unused[0]}. Use that class in it, or give no list for it."
        )
    words = chain(lm.words, *(word_class.words for word_class in classes.values()))
    by_word = _audible({word: lexicon.coded.get(word, ()) for word in words}, tokens)
    by_word |= dict.fromkeys([lm.words[BOS], lm.words[EOS], *classes], ())
    spelled = {word: options for word, options in by_word.items() if options}
    if not spelled:
        raise CsasrError(
            "None of the LM's words can be spelled with this model's tokens. "
            "Use an LM of words in the model's languages."
        )
    special = {*SPECIAL_WORDS, *classes}
    unspelled = [word for word, options in by_word.items() if not options and word not in special]
    if unspelled:
        logger.warning(
            "%d of the LM's words have no spelling and are left out of the graph, such as: %s",
            len(unspelled),
            " ".join(unspelled[:5]),
        )
    spellings = Spellings(by_word)
    _check_size(spellings, lm, classes, max_memory_gb)

    lg = split_lg(compose_lg(spellings, lm, classes))
    return Graph(
        fst=apply_ctc_topology(lg),
        words=("<eps>", *spelled),
        lexicon_text=Lexicon.from_coded(spelled).to_text(tokens),
        boundary_states=np.flatnonzero(lg.node < len(lg.final)).astype(np.int32),
        backoff_states=np.flatnonzero(lg.node == NO_HISTORY).astype(np.int32),
        token_digest=tokens.digest,
        num_unspelled=len(unspelled),
    )


def build_token_graph(
    token_lm: NgramModel, tokens: TokenTable, max_memory_gb: float | None = None
) -> Graph:
    """Return the graph for shallow fusion with an LM over token symbols: any word can come out."""
    lexicon = Lexicon({symbol: [(token,)] for symbol, token in tokens.ids.items()})
    return replace(build_graph(lexicon, token_lm, tokens, max_memory_gb), of_pieces=True)


def _audible(by_word: dict[str, tuple[str, ...]], tokens: TokenTable) -> dict[str, tuple[str, ...]]:
    """Leave out the coded spellings that can never be heard."""
    pieces = (chr(token) for token, lang in enumerate(tokens.langs) if lang)
    is_audible = re.compile(f"[{re.escape(''.join(pieces))}]+").fullmatch
    for word, options in by_word.items():
        if not all(map(is_audible, options)):
            if max("".join(options), default="") >= chr(len(tokens)):
                raise CsasrError(
                    f"The lexicon spells '{word}' with a token that this model lacks. "
                    "Make the lexicon with this model's tokenizer."
                )
            by_word[word] = tuple(filter(is_audible, options))
    return by_word


def _check_size(
    spellings: Spellings, lm: NgramModel, classes: Classes, max_memory_gb: float | None
) -> None:
    """Estimate the arcs: each n-gram enters a tail, and each LM state has a tail of its own."""
    counts = spellings.per_word
    owners = np.repeat(np.arange(len(counts)), counts)
    lengths = np.bincount(owners, spellings.length[spellings.rank], len(counts)).astype(np.int64)
    words = lm.trie.word[1:]
    state_words = words[lm.trie.state[1:] == np.arange(1, len(words) + 1)]
    arcs = 2 * counts[words].sum() + 5 * lengths[state_words].sum()
    arcs += 2 * lm.history_length * counts[state_words].sum()
    for tag, word_class in classes.items():
        entries = min(len(word_class.words), _FIRST_TOKENS) * np.count_nonzero(words == lm.ids[tag])
        arcs += 2 * entries + _ARCS_PER_CLASS_WORD * sum(map(len, word_class.states))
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
