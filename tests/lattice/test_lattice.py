import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.graph.scales import Scales
from csasr.lattice.lattice import WORD_ARC, Lattice
from tests.graph.cases import FEW_TOKENS, noise, random_case, sequence_scores


def worked_example():
    """`pay loan` twice, at slightly different times, against `pay lone` and `pale`."""
    arcs, am, lm = zip(
        ((0, 1, 1, 0, 0, 2), 0.5, 1.0),
        ((0, 2, 1, 0, 1, 3), 0.2, 1.0),
        ((1, 3, 2, 0, 4, 6), 1.0, 0.8),
        ((1, 3, 3, 0, 4, 6), 1.0, 0.2),
        ((2, 3, 2, 0, 5, 7), 1.0, 1.0),
        ((0, 3, 4, 1, 0, 6), 0.6, 0.5),
        ((3, 4, 0, 0, 8, 8), 1.0, 1.0),
        strict=True,
    )
    scores = {"am": np.log(am, dtype=np.float32), "lm": np.log(lm, dtype=np.float32)}
    words = ("<eps>", "pay", "loan", "lone", "pale")
    return Lattice(np.array(list(arcs), WORD_ARC), scores, words, ("en", "hi"), 8, 0.5, "digest")


def test_confidence_adds_up_a_word_over_its_timings():
    pay, loan = worked_example().best_path(Scales(1, 0)).words
    assert (pay.word, pay.lang, pay.start, pay.end) == ("pay", "en", 0, 1)
    assert (loan.word, loan.start, loan.end) == ("loan", 2, 3)
    assert (pay.conf, loan.conf) == pytest.approx((0.7, 0.6))


def test_scales_can_be_changed_after_the_search():
    lattice = worked_example()
    assert lattice.best_path(Scales(0, 0)).tagged_text == "[HI] pale"
    assert lattice.best_path(Scales(1, -1)).text == "pale"
    assert lattice.best_scores(Scales(1, 0)) == pytest.approx(
        {"am": math.log(0.5), "lm": math.log(0.8)}
    )


@given(st.integers(0, 10**6), st.floats(0.1, 8))
def test_pruning_keeps_every_sequence_within_the_beam(seed, beam):
    case = random_case(seed)
    whole = case.lattice(noise(case.rng, 6, FEW_TOKENS))
    pruned = whole.pruned(case.scales, beam)
    before, after = (sequence_scores(each, each.weights(case.scales)) for each in (whole, pruned))
    floor = max(before.values()) - beam
    assert {words: score for words, score in after.items() if score > floor} == pytest.approx(
        {words: score for words, score in before.items() if score > floor}
    )
    assert set(pruned.arcs["src"]) == set(range(pruned.num_nodes - 1))
    assert all(0 < word.conf <= 1 for word in pruned.best_path(case.scales).words)
