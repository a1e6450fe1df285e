import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.lattice.nbest import nbest, nbest_lattice
from tests.lattice.cases import best_totals, random_lattice, sausage


@given(st.integers(0, 10**6), st.integers(1, 30))
def test_the_list_is_the_best_distinct_texts(seed, n):
    lattice = random_lattice(seed)
    expected = dict(list(best_totals(lattice).items())[:n])
    hypotheses = nbest(lattice, lattice.scales, n)
    assert [h.transcript.text for h in hypotheses] == list(expected)
    assert [h.total for h in hypotheses] == pytest.approx(list(expected.values()))
    for h in hypotheses:
        parts = h.scores["am"] + 0.7 * h.scores["lm"] + 0.5 * len(h.transcript.words)
        assert h.total == pytest.approx(parts)
    assert best_totals(nbest_lattice(hypotheses)) == pytest.approx(expected)


def test_a_long_run_of_exact_ties_does_not_explode():
    lattice = sausage(*[{"loan": 0, "lone": 0}] * 300)
    hypotheses = nbest(lattice, n=50)
    assert len({h.text for h in hypotheses}) == 50
    assert hypotheses[0].text == lattice.best_path().text


def test_pieces_that_spell_one_text_count_once():
    lattice = sausage({"▁lo": 0, "▁l": -1}, {"an": 0, "oan": -0.5}, of_pieces=True)
    assert [h.text for h in nbest(lattice)] == ["loan", "looan", "lan"]


@pytest.mark.parametrize("n", [0, 10**9])
def test_an_impossible_size_is_refused(n):
    with pytest.raises(CsasrError, match="from 1 to"):
        nbest(sausage(), n=n)
