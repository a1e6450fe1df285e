from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.training.viterbi import best_path, frames_needed


@given(st.lists(st.integers(1, 2), max_size=3), st.integers(1, 6), st.integers(0, 1000))
def test_it_finds_the_path_that_brute_force_does(target, frames, seed):
    scores = np.random.default_rng(seed).normal(size=(frames, 3)).astype(np.float32)
    paths = [
        path
        for path in product(range(3), repeat=frames)
        if [token for token, _ in groupby(path) if token] == target
    ]
    assert bool(paths) == (frames_needed(target) <= frames)
    if paths:
        expected = max(paths, key=lambda path: scores[range(frames), path].sum())
        score, positions = best_path(scores, target)
        assert tuple(0 if at < 0 else target[at] for at in positions) == expected
        assert score == pytest.approx(scores[range(frames), expected].sum(), abs=1e-4)
