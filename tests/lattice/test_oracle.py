import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.lattice.oracle import oracle_path
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance
from tests.lattice.cases import WORDS, best_totals, random_lattice, sausage


def errors(reference, text):
    """The extra pair lets a reference be empty."""
    refs, hyps = (
        {"u": Utterance.from_text("u", own), "v": Utterance("v", ["x"])}
        for own in (reference, text)
    )
    return score(refs, hyps).mer


@given(st.integers(0, 10**6), st.lists(st.sampled_from([*WORDS[1:], "mera", "<unintelligible>"])))
def test_no_path_has_fewer_errors_by_the_scorer(seed, words):
    lattice, reference = random_lattice(seed, (*WORDS, "Mera Loan"), 5), " ".join(words[:5])
    found = oracle_path(lattice, reference).text
    counts = {text: errors(reference, text) for text in best_totals(lattice)}
    assert counts[found] == min(counts.values())


@pytest.mark.parametrize("reference", ["₹500 दो", "five hundred तो", "502", ""])
def test_a_number_matches_any_words_of_its_value(reference):
    lattice = sausage({"पास": 0, "पांच": -3}, {"सो": 0, "सौ": -3}, {"तो": 0, "दो": -1})
    found = oracle_path(lattice, reference).text
    assert errors(reference, found) == min(errors(reference, t) for t in best_totals(lattice))


def test_a_number_is_found_far_down_the_lattice():
    lattice = sausage({"पास": 0, "पांच": -30}, {"सो": 0, "सौ": -30}, *[{"a": 0, "b": -1}] * 9)
    assert oracle_path(lattice, "500" + " b" * 9).text == "पांच सौ" + " b" * 9


def test_pieces_are_judged_as_the_words_that_they_spell():
    lattice = sausage({"▁lo": 0}, {"ne": 0, "an": -2}, {"▁do": 0}, of_pieces=True)
    assert oracle_path(lattice, "लोन do").text in ("loan do", "lone do")
    assert oracle_path(lattice, "loan do").text == "loan do"
