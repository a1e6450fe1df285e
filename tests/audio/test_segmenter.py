from functools import cache
from itertools import cycle, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.call_sounds import call_sounds
from csasr.audio.reading import read_audio
from csasr.audio.segmenter import Segmenter
from csasr.data.noise import add_noise
from tests.tiny_recipe import say


@cache
def sentence():
    return say("मेरा खाता जल्दी चाहिए")[0][1200:-1200]


def silence(seconds):
    return np.zeros(round(8000 * seconds), np.float32)


def segments(samples, sizes=(1 << 30,)):
    segmenter, found, at = Segmenter(), [], 0
    sizes = cycle(sizes)
    while at < len(samples):
        found += segmenter.push(samples[at : (at := at + next(sizes))])
    return found + segmenter.finish()


def covered(samples):
    mask = np.zeros(len(samples), bool)
    for segment in segments(samples):
        assert np.array_equal(segment.samples, samples[segment.start :][: len(segment.samples)])
        mask[segment.start : segment.start + len(segment.samples)] = True
    return mask


@settings(max_examples=8)
@given(st.lists(st.integers(0, 3000), min_size=1, max_size=5).filter(lambda sizes: max(sizes) > 9))
def test_packets_of_any_size_give_the_same_segments(sizes):
    call = np.concatenate([silence(1), sentence(), silence(2), np.tile(sentence(), 12)])
    whole, cut = segments(call), segments(call, sizes)
    assert len(whole) >= 3
    for one, other in zip(whole, cut, strict=True):
        assert (one.start, one.overlap) == (other.start, other.overlap)
        assert np.array_equal(one.samples, other.samples)


@pytest.mark.parametrize(
    "fault", [lambda x: x, lambda x: x / 300, lambda x: x + 0.4, lambda x: np.clip(8 * x, -1, 1)]
)
def test_speech_is_kept_with_padding_and_long_pauses_are_not(fault):
    word = say("हां जी")[0]
    call = np.concatenate([silence(5), sentence(), silence(5), word, silence(5), sentence()])
    mask = covered(fault(call))
    assert mask[np.abs(call) > 0.01].all()
    assert mask[40000 - 3000]
    assert mask.sum() < len(call) - 10 * 8000


def test_a_soft_voice_is_heard_right_after_loud_ringing():
    ringing = 2 * call_sounds(1.5)["American ringing"]
    call = np.concatenate([ringing, silence(1), sentence() / 30])
    assert covered(call)[-len(sentence()) :].all()


def test_a_long_turn_is_cut_in_its_pauses_without_overlap():
    call = np.tile(np.concatenate([sentence(), silence(0.8)]), 15)
    found = segments(call)
    assert len(found) > 2
    for segment in found[:-1]:
        assert 3 <= len(segment.samples) / 8000 <= 15.1
        assert (segment.overlap, np.abs(segment.samples[-800:]).max()) == (0, 0)


def test_a_minute_without_a_pause_comes_in_bounded_segments_that_overlap():
    found = segments(np.resize(sentence(), 60 * 8000))
    assert max(len(segment.samples) for segment in found) <= 15.1 * 8000
    for before, after in pairwise(found):
        assert before.overlap > 2 * 8000
        assert after.start == before.start + len(before.samples) - before.overlap


@pytest.mark.parametrize("size", [0, 1, 255, 80000])
def test_silence_has_no_segment(size):
    assert segments(np.zeros(size, np.float32)) == []


def test_real_speech_in_noise_is_kept(public_data):
    noise = read_audio(public_data / "noise" / "city.flac")[0]
    for path in sorted((public_data / "speech" / "banking" / "audio").iterdir()):
        speech = read_audio(path)[0]
        mask = covered(add_noise(speech, np.resize(noise, len(speech)), 5))
        assert np.square(speech[mask]).sum() > 0.995 * np.square(speech).sum()
