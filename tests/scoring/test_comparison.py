import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap

from csasr.errors import CsasrError
from csasr.scoring.comparison import mean_rate, paired
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance

WORDS = ["red", "green", "blue", "black", "white", "brown", "pink", "grey", "gold", "silver"]


def system(errors):
    """Return the scores of ten-word utterances, each with that many words deleted."""
    refs = {f"{n:03}": Utterance(f"{n:03}", WORDS, ["en"] * 10) for n in range(len(errors))}
    return score(refs, {id: Utterance(id, WORDS[n:]) for id, n in zip(refs, errors, strict=True)})


def test_the_paired_interval_agrees_with_scipys():
    rng = np.random.default_rng(0)
    theirs = rng.integers(1, 9, 300)
    ours = theirs - (rng.random(300) < 0.2)
    difference, ratio = paired([system(ours)], [system(theirs)], "mer")
    for found, statistic in (
        (difference, lambda a, b: 10 * (a.mean() - b.mean())),
        (ratio, lambda a, b: a.sum() / b.sum()),
    ):
        options = {"paired": True, "method": "percentile", "n_resamples": 2000, "random_state": 0}
        low, high = bootstrap((ours, theirs), statistic, **options).confidence_interval
        assert found.value == pytest.approx(statistic(ours, theirs))
        assert found.interval == pytest.approx((low, high), abs=0.1 * (high - low))
    # Pairing shows a gain that the two systems' own intervals hide.
    assert difference.interval[1] < 0
    assert system(ours).rates["mer"].interval[1] > system(theirs).rates["mer"].interval[0]


@given(st.lists(st.integers(1, 10), min_size=2, max_size=20))
def test_a_system_does_not_differ_from_itself(errors):
    difference, ratio = paired([system(errors)] * 2, [system(errors)], "mer")
    assert (difference.value, difference.interval, ratio.interval) == (0, (0, 0), (1, 1))


def test_seeds_are_averaged_and_a_measure_without_words_is_empty():
    assert mean_rate([system([1, 1]), system([2, 4])], "mer").value == 20
    assert paired([system([1, 1])], [system([1, 2])], "switch_mer")[0].value is None
    assert paired([system([1, 1])], [system([0, 0])], "mer")[1].value is None


def test_other_utterances_cannot_be_paired():
    with pytest.raises(CsasrError, match="same utterances"):
        paired([system([1, 1])], [system([1, 1, 1])], "mer")
