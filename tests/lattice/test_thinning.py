import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.lattice.thinning import thinned
from tests.graph.cases import FEW_TOKENS, noise, random_case, sequence_scores
from tests.lattice.cases import all_paths, random_lattice


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3.5, math.inf]))
def test_only_true_paths_stay_and_the_best_is_among_them(seed, density):
    whole = random_lattice(seed)
    thin = thinned(whole, density)
    before, after = ([path[:2] for path in all_paths(each)] for each in (whole, thin))
    assert after[0] == before[0]
    assert set(after) <= set(before)
    assert thin.num_arcs <= max(density * max(1, whole.num_words), len(whole.best_arcs()))
    assert {arc for *_, path in all_paths(thin) for arc in path} == set(range(thin.num_arcs))


def test_a_searchs_lattice_shrinks_and_keeps_its_words_and_best_sequences():
    case = random_case(3)
    whole = case.lattice(noise(case.rng, 8, FEW_TOKENS))
    thin = thinned(whole)
    before, after = (sequence_scores(each, each.weights()) for each in (whole, thin))
    assert set(thin.words) == set(whole.words)
    for words in sorted(before, key=before.get)[-5:]:
        assert after[words] == pytest.approx(before[words])
    assert thin.num_arcs < whole.num_arcs / 2


@pytest.mark.parametrize("density", [0, math.nan])
def test_an_impossible_density_is_refused(density):
    with pytest.raises(CsasrError, match="1 or more"):
        thinned(random_lattice(0), density)
