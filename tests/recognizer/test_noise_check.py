import numpy as np
import pytest

from csasr.audio.activity import FRAME
from csasr.audio.segmenter import Segment
from csasr.recognizer.noise_check import is_speech
from csasr.results import Transcript, Word


@pytest.mark.parametrize(
    ("seconds", "probability", "words", "believed"),
    [
        (3, 0.3, 8, True),  # A whisper.
        (3, 0.3, 4, False),
        (3, 0.05, 8, False),
        (15, 0.3, 8, False),  # Too slow for speech.
        (2, 0.6, 3, True),
        (2, 0.6, 2, False),
    ],
)
def test_fluent_words_vouch_for_what_the_detector_doubts(seconds, probability, words, believed):
    frames = seconds * 8000 // FRAME
    samples = np.random.default_rng(0).normal(0, 0.1, frames * FRAME).astype(np.float32)
    segment = Segment(0, samples, np.full(frames, probability, np.float32))
    said = Transcript(tuple(Word("खाता", "hi", at / 4, (at + 1) / 4) for at in range(words)))
    assert is_speech(segment, said) == believed
