from functools import cache
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from csasr.labelling.anchors import find_anchors

WORDS = st.lists(st.sampled_from("abc"), max_size=14)


@given(WORDS, WORDS)
def test_the_chain_is_a_longest_common_subsequence_of_word_pairs(heard, written):
    @cache
    def longest(i, j):
        if i + 1 >= len(heard) or j + 1 >= len(written):
            return 0
        taken = heard[i : i + 2] == written[j : j + 2] and 1 + longest(i + 1, j + 1)
        return max(taken, longest(i + 1, j), longest(i, j + 1))

    chain = find_anchors(heard, written)
    assert len(chain) == longest(0, 0)
    assert all(heard[i : i + 2] == written[j : j + 2] for i, j in chain)
    assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(chain))


def test_a_script_that_is_read_over_and_over_is_anchored_throughout():
    words = 200 * ["your", "call", "matters"]
    assert find_anchors(words, words) == [(at, at) for at in range(len(words) - 1)]
