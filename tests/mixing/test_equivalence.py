from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csasr.mixing.equivalence import equivalent_swaps


def swapped(sentence, translation, links):
    words, pairs = sentence.split(), [tuple(map(int, link.split("-"))) for link in links.split()]
    swaps = equivalent_swaps(pairs, tuple(translation.split()), "en")
    return {" ".join([*words[: s.start], *s.words, *words[s.end :]]) for s in swaps}


@pytest.mark.parametrize(
    ("sentence", "translation", "links", "expected"),
    [
        # The same order throughout: any phrase may switch.
        ("புது அட்டை", "new card", "0-0 1-1", {"new அட்டை", "புது card", "new card"}),
        # The verb follows its object in one language alone, so they switch together or not at all.
        (
            "நான் பணம் கட்டினேன்",
            "i paid money",
            "0-0 1-2 2-1",
            {"i பணம் கட்டினேன்", "நான் paid money", "i paid money"},
        ),
        # A postposition against a preposition. `the` has no link, and comes along inside a phrase.
        ("வங்கி ல", "in the bank", "0-2 1-0", {"in the bank"}),
        # One word for two that stand apart cannot leave what is between them.
        ("पैसा आएगा", "will money come", "0-1 1-0 1-2", {"will money come"}),
        # Order is judged across a word without a link.
        ("அட்டை அ தடு", "block card", "0-1 2-0", {"block card"}),
    ],
)
def test_worked_examples(sentence, translation, links, expected):
    assert swapped(sentence, translation, links) == expected


def allowed(links, start, end, low, high):
    """The definition, link by link, for any span of a sentence with any span of its translation."""
    inside = {(i, j) for i, j in links if start <= i < end or low <= j < high}
    if not inside or not all(start <= i < end and low <= j < high for i, j in inside):
        return False
    sources, targets = zip(*inside, strict=True)
    if (min(sources), max(sources), min(targets), max(targets)) != (start, end - 1, low, high - 1):
        return False
    left = max((i for i, _ in links if i < start), default=None)
    right = min((i for i, _ in links if i >= end), default=None)
    across = [(i, j) for i, j in links if i in (left, right)]
    return all((i < own_i) == (j < own_j) for i, j in across for own_i, own_j in inside)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    order=st.permutations(range(6)),
    flipped=st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=4),
)
def test_the_swaps_are_all_that_brute_force_finds(order, flipped):
    links, translation = set(enumerate(order)) ^ flipped, tuple("abcdef")
    spans = list(combinations(range(7), 2))
    expected = [
        (start, end, translation[low:high])
        for start, end in spans
        for low, high in spans
        if allowed(links, start, end, low, high)
    ]
    assert [swap[:3] for swap in equivalent_swaps(links, translation, "en")] == expected
