import numpy as np
import pytest

from csasr.scoring.rates import Bootstrap


@pytest.mark.parametrize("size", [500, 20_000])
def test_the_interval_is_the_normal_one_for_independent_utterances(size):
    errors = np.random.default_rng(1).binomial(10, 0.2, size)
    low, high = Bootstrap([None] * size).interval(errors, np.full(size, 10))
    assert (low + high) / 2 == pytest.approx(10 * errors.mean(), rel=0.01)
    assert high - low == pytest.approx(2 * 1.96 * 10 * errors.std() / size**0.5, rel=0.12)


def test_speakers_who_differ_widen_the_interval():
    speakers = np.repeat(np.arange(16), 25)
    errors, words = speakers % 4, np.full(400, 10)
    by_speaker, by_utterance = Bootstrap(list(map(str, speakers))), Bootstrap([None] * 400)
    wide, narrow = (np.ptp(b.interval(errors, words)) for b in (by_speaker, by_utterance))
    assert wide == pytest.approx(5 * narrow, rel=0.15)


def test_few_or_unknown_speakers_are_not_resampled():
    assert Bootstrap(list("abc" * 9)).unit == Bootstrap([*"abcdefghijk", None]).unit == "utterance"


def test_the_seed_fixes_the_interval():
    errors, words = np.arange(30), np.arange(30) % 7 + 30
    first, again, other = (Bootstrap([None] * 30, s).interval(errors, words) for s in (0, 0, 1))
    assert first == again != other
