from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.lattice import confusion
from csasr.lattice.confusion import confusion_network, mbr_path
from csasr.lattice.lattice import WORD_ARC, Lattice
from csasr.lattice.nbest import nbest, nbest_lattice
from tests.lattice.cases import random_lattice, sausage


def test_the_consensus_can_beat_every_path():
    hypotheses = nbest(sausage({"a": 0, "x": 0}, {"b": 0, "y": 0}, {"c": 0, "z": 0}))
    shares = {"a b z": 0.4, "a y c": 0.35, "x b c": 0.25}
    chosen = [h for text in shares for h in hypotheses if h.text == text]
    tree = nbest_lattice(chosen)
    tree.scores["am"][-3:] = np.log(list(shares.values()))
    assert tree.best_path().text == "a b z"
    consensus = mbr_path(tree)
    assert consensus.text == "a b c"
    assert [word.conf for word in consensus.words] == pytest.approx([0.75, 0.65, 0.6])


@given(st.integers(0, 10**6))
def test_slots_sum_to_one_and_hold_no_more_of_a_word_than_the_lattice(seed):
    lattice = random_lattice(seed)
    expected = np.bincount(lattice.arcs["word"], lattice.posteriors(), len(lattice.words))
    found = Counter()
    for slot in confusion_network(lattice):
        posteriors = [word.conf for word in slot]
        assert sum(posteriors) == pytest.approx(1, abs=1e-4)
        assert posteriors == sorted(posteriors, reverse=True)
        found.update({word.word: word.conf for word in slot if word.word})
    assert all(found[w] <= expected[i] + 1e-6 for i, w in enumerate(lattice.words))


def test_a_long_lattice_loses_no_word_at_its_cuts():
    slots = [{f"a{n}": np.log(0.7), f"b{n}": np.log(0.3)} for n in range(450)]
    plain = sausage(*slots)
    # Unlikely arcs leap over every node.
    leaps = np.array([(n, n + 2, 1, 0, 5 * n + 1, 5 * n + 10) for n in range(449)], WORD_ARC)
    scores = {name: np.append(own, [-30] * 449).astype("f4") for name, own in plain.scores.items()}
    lattice = Lattice(**vars(plain) | {"arcs": np.append(plain.arcs, leaps), "scores": scores})
    lattice = lattice.take(np.argsort(lattice.arcs["dst"], kind="stable"))
    network = confusion_network(lattice)
    assert [[word.word for word in slot] for slot in network] == [list(slot) for slot in slots]
    assert mbr_path(lattice).text == plain.best_path().text


def test_no_words_give_no_slots():
    assert confusion_network(sausage()) == []
    assert mbr_path(sausage()).words == ()


@given(st.integers(0, 10**6))
def test_the_band_changes_nothing_where_paths_skip_and_repeat_words(seed):
    rng = np.random.default_rng(seed)
    choices = (rng.choice(list("abcdefgh"), 3, replace=False) for _ in range(80))
    plain = sausage(*(dict(zip(words, rng.normal(size=3), strict=True)) for words in choices))
    starts = rng.integers(76, size=30)
    leaps = np.array([(n, n + 2 + n % 3, 1, 0, 5 * n + 1, 5 * n + 10) for n in starts], WORD_ARC)
    scores = {name: np.append(own, [0.5] * 30).astype("f4") for name, own in plain.scores.items()}
    lattice = Lattice(**vars(plain) | {"arcs": np.append(plain.arcs, leaps), "scores": scores})
    lattice = lattice.take(np.argsort(lattice.arcs["dst"], kind="stable"))

    def posteriors():
        slots = enumerate(confusion_network(lattice))
        return {(n, word.word): word.conf for n, slot in slots for word in slot if word.conf > 0.01}

    banded = posteriors()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(confusion, "_BAND", 10**6)
        assert banded == pytest.approx(posteriors(), abs=1e-3)
