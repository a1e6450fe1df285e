import numpy as np
import pytest

from csasr.audio.activity import FRAME, SpeechDetector, detect
from tests.tiny_recipe import say


def test_channels_in_one_batch_are_judged_as_if_alone():
    rng, speech = np.random.default_rng(0), np.tile(say("मेरा खाता जल्दी चाहिए")[0], 4)
    noise = rng.normal(0, 0.01, len(speech)).astype(np.float32)
    waves = {SpeechDetector(): own[: 120 * FRAME] for own in (speech, noise, speech[999:] / 50)}
    left, found = dict(waves), {detector: [] for detector in waves}
    while any(map(len, left.values())):
        sizes = {detector: FRAME * rng.integers(7) for detector in left}
        for detector, own in detect({one: left[one][: sizes[one]] for one in left}).items():
            found[detector] += own
            left[detector] = left[detector][sizes[detector] :]
    for detector, wave in waves.items():
        [alone] = detect({SpeechDetector(): wave}).values()
        assert np.array(found[detector]) == pytest.approx(np.array(alone), abs=1e-4)
    assert [max(own).probability > 0.9 for own in found.values()] == [True, False, True]
