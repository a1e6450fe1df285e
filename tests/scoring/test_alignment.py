from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from csasr.scoring import jit
from csasr.scoring.alignment import DELETED, SUBSTITUTED, align
from csasr.scoring.ragged import Ragged

IDS = {letter: i for i, letter in enumerate("*abc")}


@pytest.fixture(params=[np.inf, 0], ids=["interpreted", "compiled"], autouse=True)
def either_kernel(request, monkeypatch):
    monkeypatch.setattr(jit, "INTERPRETED_STEPS", request.param)


def edits(refs, hyps, links=None):
    refs, hyps = Ragged.encode(refs, IDS), Ragged.encode(hyps, IDS)
    alignment = align(refs, hyps, IDS["*"], links)
    wrong = np.isin(alignment.outcomes, (SUBSTITUTED, DELETED))
    return (refs.count(wrong) + hyps.count(alignment.inserted)).tolist()


def brute_force(ref, hyp, links):
    @cache
    def rest(i, j):
        options = [rest(end, stop) for a, end, b, stop in links if (a, b) == (i, j)]
        if ref[i : i + 1] == "*":
            return min(rest(i + 1, k) for k in range(j, len(hyp) + 1))
        if i < len(ref) and j < len(hyp):
            options.append(rest(i + 1, j + 1) + (ref[i] != hyp[j]))
        if i < len(ref):
            options.append(rest(i + 1, j) + 1)
        if j < len(hyp):
            options.append(rest(i, j + 1) + 1)
        return min(options, default=0)

    return rest(0, 0)


@given(st.lists(st.tuples(st.text("abc", max_size=9), st.text("abc", max_size=9)), min_size=1))
def test_plain_edits_are_the_levenshtein_distance(pairs):
    assert edits(*zip(*pairs, strict=True)) == [Levenshtein.distance(*pair) for pair in pairs]


@given(st.text("abc*", min_size=1, max_size=8), st.text("abc*", min_size=1, max_size=8), st.data())
def test_wildcards_and_links_agree_with_brute_force(ref, hyp, data):
    def stretch(text):
        ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True)
        return sorted(data.draw(ends))

    links = [[*stretch(ref), *stretch(hyp)] for _ in range(4)]
    links = [link for link in links if "*" not in ref[link[0] : link[1]]]
    first = np.array(links, np.int64).reshape(-1, 4)
    both = np.concatenate([first, first + np.repeat([len(ref), len(hyp)], 2)])
    assert edits([ref] * 2, [hyp] * 2, both) == [brute_force(ref, hyp, links)] * 2


def test_an_insertion_belongs_to_the_next_word_or_else_the_last():
    alignment = align(Ragged.encode(["ab", ""], IDS), Ragged.encode(["cacbc", "c"], IDS), 0)
    assert alignment.owners[alignment.inserted].tolist() == [0, 1, 1, -1]


def test_a_tie_goes_to_the_alignment_with_more_correct_words():
    alignment = align(Ragged.encode(["ab"], IDS), Ragged.encode(["bc"], IDS), 0)
    assert alignment.partners.tolist() == [-1, 0]
