import kenlm
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.lattice.rescore import rescore_with_ngram
from csasr.lm.arpa import write_arpa
from csasr.lm.kneser_ney import train_kneser_ney
from tests.graph.cases import FEW_TOKENS, noise, random_case, random_lm, sequence_scores


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(0, 6))
def test_every_path_gets_the_new_score_and_keeps_its_acoustic_one(seed, order, num_frames):
    case = random_case(seed)
    lattice = case.lattice(noise(case.rng, num_frames, FEW_TOKENS))
    lm = random_lm(case.rng, list(case.lexicon)[1:], order)
    rescored = rescore_with_ngram(lattice, lm)

    acoustic = sequence_scores(lattice, lattice.scores["am"])
    assert sequence_scores(rescored, rescored.scores["am"]) == pytest.approx(acoustic)
    for sign in (1, -1):
        assert sequence_scores(rescored, sign * rescored.scores["lm"]) == pytest.approx(
            {words: sign * lm.score(words) for words in acoustic}, abs=1e-3
        )


def test_the_best_path_has_the_score_that_kenlm_gives_it(tmp_path):
    case = random_case(3)
    lm = train_kneser_ney(case.rng.choice(list(case.lexicon), (300, 6)).tolist(), 4)
    write_arpa(lm, tmp_path / "lm.arpa")
    rescored = rescore_with_ngram(case.lattice(noise(case.rng, 40, FEW_TOKENS)), lm)
    text = rescored.best_path(case.scales).text
    assert len(text.split()) >= 4
    assert rescored.best_scores(case.scales)["lm"] == pytest.approx(
        kenlm.Model(str(tmp_path / "lm.arpa")).score(text) * 2.302585, abs=1e-3
    )
