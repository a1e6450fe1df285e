import numpy as np
import pytest

from csasr.graph.scales import Scales
from csasr.lattice.calibration import calibrate, calibration_error, words_right
from csasr.results import Transcript, Word
from csasr.scoring.utterances import Utterance
from tests.lattice.cases import sausage


def transcript(text, conf=1.0):
    return Transcript(tuple(Word(word, "en", 0, 1, conf) for word in text.split()))


def overconfident(seed, size):
    """The scores are three times the true log odds."""
    rng = np.random.default_rng(seed)
    lattices, refs = {}, {}
    for id in map(str, range(size)):
        odds = rng.normal(0, 1.5, 10)
        lattices[id] = sausage(*({f"a{n}": 3 * x, f"b{n}": 0} for n, x in enumerate(odds)))
        truth = rng.logistic(size=10) < odds
        refs[id] = Utterance(id, [f"{'a' if a else 'b'}{n}" for n, a in enumerate(truth)])
    return lattices, refs


def test_a_fit_holds_on_other_utterances():
    raw = Scales(1, 0)
    fitted = calibrate(*overconfident(0, 100), raw)
    lattices, refs = overconfident(1, 300)
    before, after = (
        calibration_error([own.best_path(scales) for own in lattices.values()], [*refs.values()])
        for scales in (raw, fitted)
    )
    assert before > 0.12
    assert after < 0.04
    assert Scales.from_json(fitted.to_json()) == fitted


def test_a_dev_set_without_errors_or_words_gives_sane_confidences():
    lattice = sausage({"a": 0, "b": -1})
    for dev in lattice, sausage():
        scales = calibrate({"u": dev}, {"u": Utterance("u", ["a"])}, lattice.scales)
        assert 0.5 < lattice.best_path(scales).words[0].conf < 1


def test_words_are_judged_as_mer_judges_them():
    refs = ["mera loan 500 pay", "<unintelligible> pay", "", "credit card"]
    hyps = ["मेरा lone five hundred pay na", "kuch pay", "haan", "credit-cart"]
    right = words_right(list(map(transcript, hyps)), [Utterance.from_text("u", r) for r in refs])
    np.testing.assert_equal(right, [1, 0, 1, 1, 1, 0, np.nan, 1, 0, 0])


def test_the_error_is_the_gap_in_each_bin_by_its_share():
    hyps = [transcript("a b c x", 0.95), transcript("x", 0.3)]
    refs = [Utterance("u", [*"abcd"]), Utterance("v", ["a"])]
    assert calibration_error(hyps, refs) == pytest.approx(0.8 * 0.2 + 0.2 * 0.3)
