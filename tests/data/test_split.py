from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.data.entries import Entry
from csasr.data.split import split


def corpus(utterances, speakers, calls):
    return [
        Entry(f"u{n}", "", Path(), f"call{n % calls}", f"s{n % speakers}" if speakers else None)
        for n in range(utterances)
    ]


@pytest.mark.parametrize(
    ("speakers", "calls", "unit"),
    [(5, 10, "speaker"), (2, 10, "recording"), (0, 4, "recording"), (1, 2, "utterance")],
)
def test_ten_utterances_are_split_by_the_best_unit_there_is(speakers, calls, unit):
    result = split(corpus(10, speakers, calls), 0.05, 0.05)
    sizes = Counter(result.sets)
    assert result.unit == unit
    assert sizes["train"] >= 4
    assert min(sizes["dev"], sizes["test"]) >= 1


@given(st.integers(3, 60), st.integers(0, 20), st.integers(1, 20), st.floats(0.01, 0.25))
def test_no_set_is_empty_and_no_unit_is_shared(utterances, speakers, calls, fraction):
    entries = corpus(utterances, speakers, calls)
    result = split(entries, fraction, fraction)
    units = [getattr(entry, result.unit.replace("utterance", "id")) for entry in entries]
    assert set(result.sets) == {"train", "dev", "test"}
    assert len(set(zip(units, result.sets, strict=True))) == len(set(units))
    assert split(entries[::-1], fraction, fraction).sets == result.sets[::-1]


def test_more_data_moves_nothing_and_the_shares_are_met():
    entries = corpus(4000, 4000, 4000)
    sets = split(entries, 0.05, 0.1).sets
    assert split(entries[:200], 0.05, 0.1).sets == sets[:200]
    assert Counter(sets) == pytest.approx({"train": 3400, "dev": 200, "test": 400}, rel=0.15)


def test_a_tiny_corpus_that_grows_holds_out_nothing_that_was_trained_on():
    entries = corpus(60, 60, 60)
    for size in range(3, 60):
        before, after = (split(entries[:n], 0.05, 0.05).sets for n in (size, size + 1))
        assert all(after[n] == "train" for n, name in enumerate(before) if name == "train")


@pytest.mark.parametrize("main", ["s0", "s1", "s2"])
def test_the_speaker_of_most_of_the_corpus_stays_in_train(main):
    entries = corpus(3, 3, 3) + [Entry(f"x{n}", "", Path(), "call", main) for n in range(10)]
    assert Counter(split(entries, 0.05, 0.05).sets) == {"train": 11, "dev": 1, "test": 1}


def test_a_fraction_of_zero_makes_no_set():
    assert set(split(corpus(10, 2, 10), 0.05, 0).sets) == {"train", "dev"}
    assert split(corpus(2, 2, 2), 0.05, 0.05) is None


def test_agent_and_customer_are_no_names_so_whole_calls_are_held_out():
    roles = ["Agent", "Customer", "IVR"]
    entries = [Entry(f"u{n}", "", Path(), f"call{n // 3}", roles[n % 3]) for n in range(30)]
    assert split(entries, 0.1, 0.1).unit == "recording"
