"""Small decoding problems for the graph, lattice and search tests, and brute-force answers."""

from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from csasr.graph.build import build_graph
from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.lexicon import Lexicon
from csasr.graph.scales import Scales
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.ngram import NgramModel
from csasr.lm.prune import prune
from csasr.search.decoder import Decoder
from csasr.text.tokens import TokenTable

SHIFT = 0.04
WIDE = SearchConfig(
    search_beam=200,
    lattice_beam=200,
    max_active=5000,
    blank_threshold=1,
    max_arcs_per_second=100_000,
)

FEW_TOKENS = TokenTable(("<blk>", "▁a", "b", "▁c", "[UNK]"), ("", "en", "en", "hi", ""))

TOKENS = TokenTable(
    ("<blk>", "[UNK]", "▁ma", "in", "▁lo", "an", "▁pay", "▁ma@hi", "in@hi", "▁ka", "l", "▁do"),
    ("", "", "en", "en", "en", "en", "en", "hi", "hi", "hi", "hi", "hi"),
)
SPELLINGS = {
    "main": ["▁ma in", "▁ma@hi in@hi"],
    "loan": ["▁lo an"],
    "lone": ["▁lo an"],
    "pay": ["▁pay"],
    "ka": ["▁ka"],
    "kal": ["▁ka l"],
    "do": ["▁do"],
}
LEXICON = Lexicon(
    {
        word: [[TOKENS.ids[piece] for piece in option.split()] for option in options]
        for word, options in SPELLINGS.items()
    }
)
SENTENCES = [
    text.split()
    for text in ("main kal pay", "main loan pay", "loan do", "pay loan", "do do", "lone ka")
]


def small_graph():
    return build_graph(LEXICON, train_kneser_ney(SENTENCES, 2), TOKENS)


def say(frames, sureness=0.999, tokens=TOKENS):
    """Return log-probabilities for text with a token symbol per frame, and `_` for blank."""
    ids = [0 if symbol == "_" else tokens.ids[symbol] for symbol in frames.split()]
    probs = np.full((len(ids), len(tokens)), (1 - sureness) / (len(tokens) - 1))
    probs[np.arange(len(ids)), ids] = sureness
    return np.log(probs).astype(np.float32)


def noise(rng, num_frames, tokens, spread=2.0):
    """Return un-normalised log-probabilities that say nothing in particular."""
    log_probs = rng.normal(-2, spread, (num_frames, len(tokens))).astype(np.float32)
    log_probs[:, list(tokens.silent[1:])] = -1e4
    return log_probs


def random_lm(rng, words, order):
    sentences = [rng.choice(words, rng.integers(1, 5)).tolist() for _ in range(rng.integers(1, 12))]
    lm = train_kneser_ney(sentences, order, words)
    return prune(lm, 0.02) if rng.random() < 0.3 else lm


@dataclass
class Case:
    lexicon: Lexicon
    lm: NgramModel
    graph: Graph
    scales: Scales
    rng: np.random.Generator

    def lattice(self, log_probs, config=WIDE):
        return Decoder(self.graph, FEW_TOKENS, config, SHIFT).decode([log_probs], self.scales)[0]


def random_case(seed):
    """With three pieces, most cases have homophones, prefixes, homographs and repeated tokens."""
    rng = np.random.default_rng(seed)
    words = [f"w{n}" for n in range(rng.integers(2, 7))]
    lexicon = Lexicon(
        {
            word: [
                rng.integers(1, 4, rng.integers(1, 5)).tolist() for _ in range(rng.integers(1, 3))
            ]
            for word in words
        }
    )
    lm = random_lm(rng, [*words, "unspelled"], int(rng.integers(1, 5)))
    scales = Scales(rng.uniform(0.2, 1.5), rng.uniform(-1, 2))
    return Case(lexicon, lm, build_graph(lexicon, lm, FEW_TOKENS), scales, rng)


def acoustic_scores(lexicon, log_probs):
    """Return the best acoustic score of every word sequence, by trying every alignment."""

    def parses(pieces):
        if not pieces:
            yield ()
        for word, options in lexicon.items():
            for option in options:
                if pieces[: len(option)] == option:
                    yield from ((word, *rest) for rest in parses(pieces[len(option) :]))

    by_pieces = {}
    rows = log_probs.tolist()
    for alignment in product(range(4), repeat=len(rows)):
        pieces = tuple(token for token, _ in groupby(alignment) if token)
        score = sum(row[token] for row, token in zip(rows, alignment, strict=True))
        by_pieces[pieces] = max(score, by_pieces.get(pieces, -np.inf))
    best = {}
    for pieces, score in by_pieces.items():
        for words in parses(pieces):
            best[words] = max(score, best.get(words, -np.inf))
    return best


def sequence_scores(lattice, weights):
    """Return the best total of `weights` for each word sequence in a lattice."""
    reached = [{} for _ in range(lattice.num_nodes)]
    reached[0][()] = 0.0
    for (src, dst, word, *_), weight in zip(lattice.arcs.tolist(), weights.tolist(), strict=True):
        for words, score in reached[src].items():
            longer = (*words, lattice.words[word]) if word else words
            reached[dst][longer] = max(score + weight, reached[dst].get(longer, -np.inf))
    return reached[-1]
