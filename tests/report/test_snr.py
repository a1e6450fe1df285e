import numpy as np
import pytest

from csasr.data.noise import add_noise
from csasr.report.snr import estimate_snr
from tests.tiny_recipe import say


@pytest.mark.parametrize("snr_db", [-2, 5, 20])
def test_steady_noise_is_measured_within_two_decibels(snr_db):
    speech = say("मेरा loan जल्दी चाहिए")[0]
    noise = np.random.default_rng(0).standard_normal(len(speech), np.float32)
    assert estimate_snr(add_noise(speech, noise, snr_db)) == pytest.approx(snr_db, abs=2)


def test_silence_has_none_and_clean_speech_a_high_one():
    assert estimate_snr(np.zeros(8000, np.float32)) is None
    assert estimate_snr(np.ones(10, np.float32)) is None
    assert estimate_snr(say("मेरा loan")[0]) > 40
