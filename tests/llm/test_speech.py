from dataclasses import replace

import numpy as np
import pytest

from csasr.llm.speech import make_speech
from tests.lattice.cases import sausage

FRAMES = np.zeros((200, 48), np.float32)


def timed(lattice, starts, length, num_frames):
    """Put the words of each slot at these frames of 40 ms."""
    lattice.arcs["start"] = np.array([*starts, num_frames])[lattice.arcs["src"]]
    lattice.arcs["end"] = np.minimum(lattice.arcs["start"] + length, num_frames)
    return replace(lattice, num_frames=num_frames, frame_shift=0.04)


def test_a_slot_starts_from_its_rivals_by_their_posteriors(make_network):
    network = make_network()
    lattice = timed(sausage({"मेरा": np.log(0.7), "खाता": np.log(0.3)}), [0], 10, 10)
    speech = make_speech(FRAMES, lattice, network.vocabulary, network.config)
    size = network.vocabulary.size
    assert speech.tokens[:, :2].tolist() == [[size, size + 1]]
    np.testing.assert_allclose(speech.weights, [[0.7, 0.3, 0, 0]], atol=1e-5)
    np.testing.assert_allclose(speech.spans, [[-2, 22]])


def test_gaps_beside_words_are_heard_too(make_network):
    network = make_network()
    lattice = timed(sausage({"मेरा": 0}, {"खाता": 0}, {"मेरा": 0}), [20, 26, 60], 5, 70)
    speech = make_speech(FRAMES, lattice, network.vocabulary, network.config)
    assert speech.weights[:, 0].round(3).tolist() == [0, 1, 1, 0, 0, 1, 0]
    gaps = speech.spans[speech.weights[:, 0] == 0].round().tolist()
    assert gaps == [[18, 42], [60, 84], [98, 122], [128, 142]]


def test_a_word_is_hidden_whole(make_network):
    network = make_network()
    lattice = timed(sausage(*[{"zolvo": 0}] * 20), range(0, 100, 5), 5, 100)
    speech = make_speech(FRAMES, lattice, network.vocabulary, network.config)
    shown = speech.hiding(0.5, np.random.default_rng(0)).weights[:, 0].reshape(20, -1)
    assert shown.shape[1] > 1
    assert (shown == shown[:, :1]).all()
    assert shown.mean() == pytest.approx(0.5, abs=0.25)


def test_the_papers_speech_is_the_frames_alone(make_network):
    network = make_network(speech="frames", adaptor={"parts": 4})
    lattice = timed(sausage({"मेरा": 0}), [0], 5, 5)
    speech = make_speech(FRAMES, lattice, network.vocabulary, network.config)
    assert speech.spans.tolist() == [[0, 4], [4, 8]]
    assert not speech.weights.any()
