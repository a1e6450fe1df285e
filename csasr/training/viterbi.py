"""The best CTC path for a known token sequence."""

from collections.abc import Sequence
from itertools import pairwise

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.text.tokens import BLANK


def frames_needed(target: Sequence[int]) -> int:
    """A token takes a frame, and a repeated one takes a blank before it too."""
    return len(target) + sum(first == second for first, second in pairwise(target))


def best_path(
    scores: NDArray[np.float32], target: Sequence[int]
) -> tuple[float, NDArray[np.int64]]:
    """Return the best path's score, and each frame's index into `target`, -1 for blank.

    `scores` is (frames, tokens), with at least `frames_needed(target)` frames and at least one.
    """
    labels = np.full(2 * len(target) + 1, BLANK)
    labels[1::2] = target
    score, states = _viterbi(np.ascontiguousarray(scores), labels)
    return score, np.where(states % 2, states // 2, -1)


@numba.njit(cache=True, nogil=True)
def _viterbi(
    scores: NDArray[np.float32], labels: NDArray[np.int64]
) -> tuple[float, NDArray[np.int64]]:
    frames, size = len(scores), len(labels)
    best = np.full(size, -np.inf)
    best[0] = 0.0
    moves = np.zeros((frames, size), np.int8)
    for frame in range(frames):
        for state in range(size - 1, -1, -1):  # Downwards, so `best` below is the last frame's.
            move = 1 if state >= 1 and best[state - 1] > best[state] else 0
            can_skip = state >= 2 and labels[state] != labels[state - 2]
            if can_skip and best[state - 2] > best[state - move]:
                move = 2
            moves[frame, state] = move
            best[state] = best[state - move] + scores[frame, labels[state]]
    state = size - 2 if size > 1 and best[size - 2] > best[size - 1] else size - 1
    score = best[state]
    states = np.empty(frames, np.int64)
    for frame in range(frames - 1, -1, -1):
        states[frame] = state
        state -= moves[frame, state]
    return score, states
