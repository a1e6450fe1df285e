from itertools import product

import numpy as np
import pytest

from csasr.errors import CsasrError
from csasr.graph.scales import Scales
from csasr.lattice.tuning import tune_scales
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance
from tests.lattice.cases import sausage


def dev_set(seed, size, unit=1.0):
    """Three noisy scores favour the right word. The best weights are 1, 1.5 and `2 / unit`."""
    rng = np.random.default_rng(seed)
    lattices, refs = {}, {}
    for id in map(str, range(size)):
        lattice = sausage(*[{"right": 0, "wrong": 0}] * 8)
        is_right = lattice.arcs["word"] == 1
        for name, weight, factor in ("am", 1, 1), ("lm", 1.5, 1), ("new", 2, unit):
            values = rng.normal(is_right / weight, 1.4 / weight)
            lattice = lattice.with_score(name, factor * values)
        lattices[id], refs[id] = lattice, Utterance(id, ["right"] * 8)
    return lattices, refs


def mer(lattices, refs, scales):
    hyps = {id: Utterance.from_text(id, own.best_path(scales).text) for id, own in lattices.items()}
    return score(refs, hyps).mer


@pytest.mark.parametrize("unit", [1e-3, 1, -200])
def test_it_nears_the_ideal_weights_on_other_data_whatever_a_scores_size(unit):
    dev, test = dev_set(0, 60, unit), dev_set(1, 200, unit)
    tuned = tune_scales(*dev, Scales(0.6, 0))
    assert tuned.mer == pytest.approx(mer(*dev, tuned.scales))
    assert mer(*test, tuned.scales) < mer(*test, Scales(1.5, 0, {"new": 2 / unit})) + 1.5


def test_the_bonus_is_tuned_with_the_lm_scale():
    """The true word is short, and the LM would rather have none."""
    lattices = {str(n): sausage({"a": (0, -3 - n / 10), "b": (-9, 0)}, {"c": 0}) for n in range(20)}
    for lattice in lattices.values():
        lattice.arcs["word"][1], lattice.scores["am"][1] = 0, 0
    refs = {id: Utterance(id, ["a", "c"]) for id in lattices}
    grid = [mer(lattices, refs, Scales(*pair)) for pair in product([0.5, 1], range(-3, 4))]
    tuned = tune_scales(lattices, refs, Scales(1, 0), {"lm": (0.5, 1)})
    assert (tuned.first_mer, tuned.mer) == (50, min(grid))


def test_equal_limits_fix_a_value_and_flat_errors_move_nothing():
    lattices, refs = dev_set(0, 10)
    assert tune_scales(lattices, refs, limits={"new": (0.25, 0.25)}).scales.weight("new") == 0.25
    flat = tune_scales({"0": sausage({"a": 0})}, refs, Scales(0.8, 1)).scales
    assert (flat.lm_scale, flat.word_bonus) == pytest.approx((0.8, 1), abs=0.05)


def test_references_of_other_utterances_are_refused():
    with pytest.raises(CsasrError, match="ids agree"):
        tune_scales({"a": sausage()}, {"b": Utterance("b", ["x"])})
