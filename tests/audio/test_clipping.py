import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.audio.clipping import declipped, is_clipped
from tests.tiny_recipe import say


def distortion(heard, said):
    """The share of the energy that no gain explains."""
    return 1 - np.corrcoef(heard, said)[0, 1] ** 2


@pytest.mark.parametrize("level", [1, 0.01])
def test_restored_peaks_lessen_the_distortion(level):
    said = say("मेरा खाता जल्दी चाहिए")[0]
    heard = level * np.clip(8 * said / abs(said).max(), -1, 1)
    assert is_clipped(heard) and not is_clipped(said)
    assert distortion(declipped(heard), said) < 0.65 * distortion(heard, said)


def test_silence_is_not_clipped():
    assert not is_clipped(np.zeros(800, np.float32))


@given(st.integers(1, 1500), st.integers(0, 99), st.sampled_from([-1, -0.1, 0.5]))
def test_any_samples_keep_their_length_type_and_bound(size, seed, lowest):
    heard = np.random.default_rng(seed).normal(0, 3, size).clip(lowest, 1).astype(np.float32)
    restored = declipped(heard)
    assert (restored.shape, restored.dtype) == (heard.shape, np.float32)
    assert abs(restored).max() <= abs(heard).max() + 1e-6
