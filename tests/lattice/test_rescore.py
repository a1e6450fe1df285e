import kenlm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.graph.scales import Scales
from csasr.lattice.rescore import rescore_with_ngram
from csasr.lm.arpa import write_arpa
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.ngram import NEVER, UNK
from tests.graph.cases import FEW_TOKENS, noise, random_case, random_lm, sequence_scores
from tests.lattice.cases import sausage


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


def test_a_lattice_that_would_grow_too_large_is_thinned_and_marked():
    lattice = sausage(*({word: -n / 10 for n, word in enumerate("abcdef")} for _ in range(10)))
    lm = train_kneser_ney(np.random.default_rng(0).choice([*"abcdef"], (500, 8)).tolist(), 4)
    whole = rescore_with_ngram(lattice, lm)
    assert whole.num_arcs > 5000
    assert not whole.oversized
    for limit in 1000, 1:
        rescored = rescore_with_ngram(lattice, lm, max_arcs=limit)
        assert rescored.oversized
        assert rescored.num_arcs <= max(limit, 11)
        assert rescored.best_scores()["lm"] == pytest.approx(
            lm.score(rescored.best_path().text.split())
        )


def test_a_hotword_that_the_new_lm_lacks_survives():
    lattice = sausage({"pay": (0, -2)}, {"loan": (0, -2), "Zorawar": (-1, -4)})
    lattice = lattice.with_score("hotword", [0, 0, 5, 0])
    lm = train_kneser_ney([["pay", "loan"]] * 50, 2)
    lm.log_prob[1 + UNK] = NEVER
    rescored = rescore_with_ngram(lattice, lm, "ngram")
    assert rescore_with_ngram(lattice, lm).best_scores(Scales(0.5, 0))["hotword"] == 5
    assert rescored.best_path(Scales(0.5, 0, {"ngram": 0.1})).text == "pay Zorawar"
