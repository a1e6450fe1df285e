import logging
from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.graph.build import build_graph
from csasr.graph.lexicon import Lexicon
from csasr.graph.scales import Scales
from csasr.lm.kneser_ney import train_kneser_ney
from tests.graph.cases import (
    FEW_TOKENS,
    LEXICON,
    SENTENCES,
    TOKENS,
    noise,
    random_case,
    sequence_scores,
    small_graph,
)


def k2_sequence_scores(hlg, log_probs, words):
    """Return the best score of every word sequence, by walking k2's graph frame by frame."""
    arcs_of = defaultdict(list)
    table = hlg.arcs_as_tensor()[:, :3].tolist()
    for (src, dst, label), score, output in zip(
        table, hlg.scores.tolist(), hlg.aux_labels.tolist(), strict=True
    ):
        said = tuple(words[word] for word in np.ravel(output) if word > 0)
        arcs_of[src].append((dst, label, score, said))

    reached = {(0, ()): 0.0}
    for row in [*(dict(enumerate(row, start=1)) for row in log_probs.tolist()), {-1: 0.0}]:
        pending, reached = list(reached.items()), {}
        while pending:
            (state, before), total = pending.pop()
            for dst, label, score, said in arcs_of[state]:
                key = (dst, before + said)
                if label == 0:
                    pending.append((key, total + score))
                elif label in row:
                    reached[key] = max(total + score + row[label], reached.get(key, -np.inf))
    return {said: total for (_, said), total in reached.items()}


@given(st.integers(0, 10**6), st.integers(0, 6))
def test_every_word_sequence_scores_as_in_the_k2_composition(seed, num_frames):
    pytest.importorskip("k2")
    from benchmarks.k2_route import compile_hlg

    case = random_case(seed)
    case.scales = Scales(1, 0)
    log_probs = noise(case.rng, num_frames, FEW_TOKENS)
    lattice = case.lattice(log_probs)
    ours = sequence_scores(lattice, lattice.weights(case.scales))
    plain, optimised = (
        k2_sequence_scores(
            compile_hlg(case.lexicon, case.lm, len(FEW_TOKENS), optimise), log_probs, case.lm.words
        )
        for optimise in (False, True)
    )
    assert ours == pytest.approx(plain, abs=1e-2)
    assert max(ours.values()) == pytest.approx(max(optimised.values()), abs=1e-2)


def test_words_that_cannot_be_spelled_are_counted_and_named(caplog):
    lexicon = Lexicon({**LEXICON, "₹": [[TOKENS.ids["[UNK]"]]], "unused": [[2]]})
    lm = train_kneser_ney([*SENTENCES, ["pay", "emi", "kal", "₹"]], 3)
    with caplog.at_level(logging.WARNING):
        graph = build_graph(lexicon, lm, TOKENS)
    assert set(graph.words[1:]) == set(LEXICON)
    assert graph.num_unspelled == 2
    assert "emi" in caplog.text


def test_side_table_holds_the_states_between_words():
    graph = small_graph()
    states, arcs = graph.fst
    assert graph.boundary_states.tolist() == np.flatnonzero(states["final"] < np.inf).tolist()
    after_words = set(arcs["dst"][arcs["olabel"] != 0].tolist())
    assert set(graph.backoff_states[1:].tolist()) <= after_words <= set(graph.boundary_states)
    root = states[graph.backoff_states[0]]
    first_tokens = arcs["ilabel"][root["first_arc"] :][: root["num_arcs"]] - 1
    assert set(first_tokens) == {0} | {o[0] for options in LEXICON.values() for o in options}


def test_a_graph_that_would_not_fit_names_pruning():
    lm = train_kneser_ney(list(product(LEXICON, repeat=4)), 4)
    with pytest.raises(CsasrError, match=r"n-grams .* `csasr lm prune`"):
        build_graph(LEXICON, lm, TOKENS, max_memory_gb=1e-4)


@pytest.mark.parametrize(
    ("spellings", "message"),
    [({"other": [[2]]}, "None of the LM's words"), ({"pay": [[99]]}, "spells 'pay' with a token")],
)
def test_a_lexicon_that_does_not_belong_is_refused(spellings, message):
    with pytest.raises(CsasrError, match=message):
        build_graph(Lexicon(spellings), train_kneser_ney(SENTENCES, 2), TOKENS)
