"""From the classifier's posteriors to segments of one language, and from words to one text."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.results import Transcript, Word

Floats = NDArray[np.float32]


def smooth(posteriors: Floats, switch_cost: float) -> list[tuple[int, int, int]]:
    """Return the likeliest segments, each a language's index, a start and an end.

    `posteriors` is (frames, 1 + languages), and no speech suits any language. A switch costs that
    many nats.
    """
    scores = np.log(posteriors[:, 1:] + posteriors[:, :1] + 1e-6, dtype=np.float64)
    segments, start = [], 0
    for lang, run in groupby(_viterbi(scores, float(switch_cost)).tolist()):
        segments.append((lang, start, start := start + len(list(run))))
    return segments


@numba.njit(cache=True)
def _viterbi(scores: NDArray[np.float64], switch_cost: float) -> NDArray[np.int64]:
    totals = scores.copy()
    for t in range(1, len(scores)):
        totals[t] += np.maximum(totals[t - 1], totals[t - 1].max() - switch_cost)
    path = np.empty(len(scores), np.int64)
    for t in range(len(scores) - 1, -1, -1):
        path[t] = totals[t].argmax()
        if t + 1 < len(scores) and totals[t, path[t + 1]] >= totals[t].max() - switch_cost:
            path[t] = path[t + 1]
    return path


def stitch(candidates: Sequence[tuple[Word, float]], overlap: float) -> Transcript:
    """Return the words of the greatest total worth among those that do not clash in time.

    Each end of a word, to the share `overlap` (under a half) of its length, may lie in another.
    """
    cores = []
    for word, worth in candidates:
        slack = overlap * (word.end - word.start) + 1e-6
        cores.append((word.end - slack, word.start + slack, worth, word))
    cores.sort(key=lambda core: core[:2])
    ends = [end for end, *_ in cores]
    best: list[tuple[float, tuple[Word, ...]]] = [(0.0, ())]
    for index, (_, start, worth, word) in enumerate(cores):
        total, words = best[bisect_right(ends, start, hi=index)]
        best.append(max(best[-1], (total + worth, (*words, word)), key=lambda one: one[0]))
    return Transcript(best[-1][1])
