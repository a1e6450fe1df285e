from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.baselines.routing import smooth, stitch
from csasr.results import Word


@given(st.integers(0, 999), st.integers(0, 6), st.integers(1, 3), st.sampled_from([0, 0.5, 3]))
def test_smoothing_finds_the_best_of_all_labellings(seed, frames, languages, switch_cost):
    posteriors = np.random.default_rng(seed).dirichlet([0.5] * (1 + languages), frames)

    def score(labels):
        fits = [row[0] + row[1 + label] for row, label in zip(posteriors, labels, strict=True)]
        return np.log(fits).sum() - switch_cost * sum(a != b for a, b in pairwise(labels))

    segments = smooth(posteriors, switch_cost)
    labels = [lang for lang, start, end in segments for _ in range(start, end)]
    best = max(map(score, product(range(languages), repeat=frames)))
    assert score(labels) == pytest.approx(best, abs=1e-3)
    assert all(a[2] == b[1] and a[0] != b[0] for a, b in pairwise(segments))


def test_a_pause_starts_no_segment():
    second, pause = [0, 0.1, 0.9], [0.98, 0.02, 0]
    assert smooth(np.array([second] * 3 + [pause] * 20 + [second] * 3), 1) == [(1, 0, 26)]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 5), st.integers(-3, 9)), max_size=7))
def test_stitching_finds_the_best_of_all_sets_of_words(spans):
    worths = {
        Word(str(number), "hi", start * 0.04, (start + length) * 0.04): worth
        for number, (start, length, worth) in enumerate(spans)
    }

    def in_order(words):
        return all(a.end <= b.start + 1e-9 for a, b in pairwise(words))

    by_time = sorted(worths, key=lambda word: word.start)
    sets = [own for size in range(len(spans) + 1) for own in combinations(by_time, size)]
    words = stitch(list(worths.items()), overlap=0).words
    assert in_order(words)
    assert sum(map(worths.get, words)) == max(sum(map(worths.get, s)) for s in sets if in_order(s))


def test_words_that_only_brush_each_other_are_both_kept():
    words = [(Word("मेरा", "hi", 0, 0.44), 1), (Word("loan", "en", 0.4, 0.8), 2)]
    assert stitch(words, overlap=0).text == "loan"
    assert stitch(words, overlap=0.25).text == "मेरा loan"
