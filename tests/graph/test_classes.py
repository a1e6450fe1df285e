import math
from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csasr.graph.build import build_graph
from csasr.graph.lexicon import Lexicon
from csasr.graph.scales import Scales
from csasr.lattice.classes import ClassSplitter
from csasr.lattice.rescore import expand
from csasr.lm.classes import WordClass
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.ngram import EOS
from csasr.lm.tree import ABSENT, ROOT
from csasr.search.decoder import Decoder
from tests.graph.cases import (
    FEW_TOKENS,
    LEXICON,
    SHIFT,
    TOKENS,
    WIDE,
    noise,
    random_lm,
    say,
    sequence_scores,
)

WORDS = ["w0", "w1", "m0", "m1"]
PLAIN = Scales(1, 0)


def random_classes(seed):
    """The LM lacks the words `m`, and has the words `w`, which classes hold too."""
    rng = np.random.default_rng(seed)
    lexicon = Lexicon({word: [rng.integers(1, 4, rng.integers(1, 3)).tolist()] for word in WORDS})
    classes = {
        tag: WordClass(
            {
                tuple(rng.choice(WORDS, rng.integers(1, 4)).tolist()): rng.uniform(0.1, 3)
                for _ in range(rng.integers(1, 5))
            }
        )
        for tag in ("<a>", "<b>")
    }
    lm = random_lm(rng, ["w0", "w1", *classes], int(rng.integers(1, 5)))
    return lexicon, lm, classes, rng


def readings(words, classes):
    """Yield each way to see words as the LM's, with the log-probability of the members in it."""
    if not words:
        yield (), 0.0
        return
    heads = [(words[0], 1, 0.0)] + [
        (tag, len(phrase), math.log(weight / sum(own.weights.values())))
        for tag, own in classes.items()
        for phrase, weight in own.weights.items()
        if words[: len(phrase)] == phrase
    ]
    for head, size, score in heads:
        for rest, more in readings(words[size:], classes):
            yield (head, *rest), score + more


def graph_score(lm, words):
    """A path may back off anywhere but before `</s>`, and a class ends the history before it."""
    scores = {lm.start: 0.0}
    for word in words:
        reached = defaultdict(lambda: -math.inf)
        for state, score in with_backoffs(lm, scores):
            [node] = lm.tree.child(np.array([state]), lm.encode([word]))
            if node != ABSENT:
                after = lm.trie.state[1 + lm.ids[word] if word[0] == "<" else node]
                reached[after] = max(reached[after], score + lm.log_prob[node])
        scores = reached
    ends = with_backoffs(lm, scores) if words else scores.items()
    return max(score + lm.advance(np.array([s]), np.array([EOS]))[0][0] for s, score in ends)


def with_backoffs(lm, scores):
    for state, score in scores.items():
        yield state, score
        while state != ROOT:
            state, score = lm.trie.state[lm.trie.suffix[state]], score + lm.backoff[state]
            yield state, score


def decoded(seed):
    lexicon, lm, classes, rng = random_classes(seed)
    graph = build_graph(lexicon, lm, FEW_TOKENS, classes=classes)
    [lattice] = Decoder(graph, FEW_TOKENS, WIDE, SHIFT).decode([noise(rng, 4, FEW_TOKENS)], PLAIN)
    return lattice, lexicon, lm, classes


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_the_graph_scores_every_sequence_as_its_best_reading(seed):
    lattice, lexicon, lm, classes = decoded(seed)
    expected = {}
    for words in (words for size in range(5) for words in product(WORDS, repeat=size)):
        tokens = [token for word in words for token in lexicon[word][0]]
        if len(tokens) + np.count_nonzero(np.diff(tokens) == 0) <= 4:
            scores = [
                graph_score(lm, reading) + members
                for reading, members in readings(words, classes)
                if all(word in lm.ids for word in reading)
            ]
            expected |= {words: max(scores)} if scores else {}
    assert sequence_scores(lattice, lattice.scores["lm"]) == pytest.approx(expected, abs=1e-2)


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_rescoring_gives_every_sequence_its_best_reading(seed):
    lattice, _, _, classes = decoded(seed)
    lm = random_lm(np.random.default_rng(seed), ["w0", *classes], 3)
    rescored = expand(lattice, ClassSplitter(lm, classes), "lm", 10**6)
    expected = {
        words: max(lm.score(reading) + members for reading, members in readings(words, classes))
        for words in sequence_scores(lattice, lattice.scores["lm"])
    }
    assert sequence_scores(rescored, rescored.scores["lm"]) == pytest.approx(expected, abs=1e-2)


def test_a_members_words_keep_their_times_and_languages():
    lm = train_kneser_ney([["pay", "<name>"]], 2)
    classes = {"<name>": WordClass({("kal", "loan"): 1})}
    graph = build_graph(LEXICON, lm, TOKENS, classes=classes)
    [lattice] = Decoder(graph, TOKENS, WIDE, 1).decode([say("▁pay _ ▁ka l _ ▁lo an")])
    words = [(w.word, w.lang, w.start, w.end) for w in lattice.best_path(graph.scales).words]
    assert words == [("pay", "en", 0, 1), ("kal", "hi", 2, 4), ("loan", "en", 5, 7)]
    assert "<name>" not in graph.words


def test_a_class_is_spelled_out_once_and_shares_its_endings():
    members = WordClass(dict.fromkeys(product(LEXICON, repeat=5), 1))
    contexts = [[first, second, "<name>", first] for first, second in product(LEXICON, repeat=2)]
    lm = train_kneser_ney(contexts, 3)
    assert len(members.weights) > 15_000
    assert build_graph(LEXICON, lm, TOKENS, classes={"<name>": members}).num_arcs < 3000
