import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csasr.audio.config import FbankConfig
from csasr.audio.fbank import compute_fbank
from csasr.audio.prosody import ProsodyTracker, compute_prosody, track_pitch
from csasr.data.codecs import transcode
from csasr.data.synthesis import espeak

TIME = np.arange(6 * 8000) / 8000
WORDS = ["please", "tell", "me", "the", "date", "of", "my", "next", "payment", "today"]


def voice(hertz, harmonics=range(1, 8)):
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(hertz, TIME.shape)) / 8000
    return sum(0.1 * np.sin(order * phase) / order for order in harmonics).astype(np.float32)


def speak(rate=175, pitch=50):
    return espeak.speak(2 * WORDS, "hi", espeak.Voice("f2", rate, pitch, pitch_range=30))[0]


@pytest.mark.parametrize("hertz", [65, 110, 173, 260, 390])
@pytest.mark.parametrize("harmonics", [[1], range(1, 8), range(3, 8)])
def test_a_tone_has_its_pitch_even_without_its_lowest_harmonics(hertz, harmonics):
    track = track_pitch(transcode(voice(hertz, harmonics), "g711-ulaw"))
    np.testing.assert_allclose(track[:, 0], hertz, rtol=0.02)
    assert track[:, 1].min() > 0.8


def test_a_rising_tone_has_its_slope_and_lies_above_its_mean():
    features = compute_prosody(voice(100 * np.exp(0.2 * TIME)))[20:]
    assert features[:, 2].mean() == pytest.approx(0.2 / 100, rel=0.05)
    assert features[-1, 1] == pytest.approx(0.2, abs=0.02)  # The mean lags by a second.


@pytest.mark.parametrize("rate", [3, 7])
def test_beats_are_counted_as_syllables(rate):
    beats = voice(150) * (1.5 + np.sin(2 * np.pi * rate * TIME))
    assert compute_prosody(beats)[400:, 3].mean() == pytest.approx(rate, rel=0.05)


def test_pitch_and_rate_follow_the_synthesisers_settings():
    tracks = [track_pitch(speak(pitch=pitch)) for pitch in (25, 50, 75)]
    pitches = [np.median(track[track[:, 1] > 0.8, 0]) for track in tracks]
    rates = [compute_prosody(speak(rate=rate))[200:, 3].mean() for rate in (120, 175, 240)]
    assert np.diff(np.log([pitches, rates])).min() > 0.1


@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_noise_have_no_pitch(level):
    features = compute_prosody(np.random.default_rng(0).normal(0, level, 8000).astype(np.float32))
    assert features[:, 0].max() < 0.5
    assert not features[:, 1:3].any()


def test_clicks_in_digital_silence_give_finite_features():
    samples = np.zeros(8000, np.float32)
    samples[::800] = np.random.default_rng(0).uniform(-0.5, 0.5, 10)
    assert np.isfinite(compute_prosody(samples)).all()


@settings(max_examples=20)
@given(st.integers(0, 500))
def test_there_is_a_row_for_each_filterbank_frame(size):
    samples = voice(120)[:size]
    assert len(compute_prosody(samples)) == len(compute_fbank(samples, FbankConfig()))


@settings(max_examples=10)
@given(st.integers(1, 40), st.integers(0, 20))
def test_a_frame_needs_no_later_audio_however_the_call_is_cut(chunk, ahead):
    samples = speak()[:16000]
    whole, tracker = compute_prosody(samples), ProsodyTracker()
    for start in range(0, len(whole) - chunk - ahead, chunk):
        end = start + chunk + ahead
        heard = tracker(samples[80 * start : 80 * end], ahead)
        np.testing.assert_allclose(heard, whole[start:end], atol=1e-5)
