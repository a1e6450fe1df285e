from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.report.heads import Posteriors
from csasr.report.timeline import MAX_SECONDS, Timeline
from csasr.report.word_graph import lattice_posteriors, likeliest_words
from tests.lattice.cases import all_paths, random_lattice, sausage

SLOTS = {"मेरा": 0}, {"loan": np.log(0.75), "लोन": np.log(0.25)}, {"do": 0}, {"do": 0}


def test_boxes_have_their_posteriors_and_links():
    graph = likeliest_words(sausage(*SLOTS))
    assert [(box.word, box.best, round(box.posterior, 3)) for box in graph.boxes] == [
        *[("मेरा", True, 1), ("loan", True, 0.75), ("do", True, 1), ("do", True, 1)],
        ("लोन", False, 0.25),
    ]
    links = sorted((graph.boxes.index(a), graph.boxes.index(b)) for a, b in graph.links)
    assert links == [(0, 1), (0, 4), (1, 2), (2, 3), (4, 2)]


def test_without_heads_languages_come_from_the_lattice():
    posteriors = lattice_posteriors(sausage(*SLOTS))
    assert posteriors.languages == ["en", "hi"]
    expected = [[0, 0], [0, 1], [0.75, 0.25], [1, 0]]
    assert posteriors.values[[0, 2, 7, 12], 0] == pytest.approx(np.array(expected), abs=1e-6)


@given(st.integers(0, 10_000))
def test_the_top_lane_is_the_best_path_and_no_box_covers_another(seed):
    lattice = random_lattice(seed)
    boxes = Timeline(1).lattice(lattice).boxes
    top = sorted((box for box in boxes if box.lane == 0), key=lambda box: box.left)
    assert " ".join(box.word for box in top) == all_paths(lattice)[0][0]
    for a, b in combinations(boxes, 2):
        assert a.lane != b.lane or a.left + a.width <= b.left or b.left + b.width <= a.left


def test_a_curve_keeps_only_its_corners():
    values = np.array([0, 0, 1, 1, 1, 0.5]).reshape(-1, 1, 1)
    curves = Timeline(0.24).curves(Posteriors(values, ["a head"], ["ta"], 0.04))
    assert curves == {"ta": ["1.5,100 2.5,0 4.5,0 5.5,50 6.5,100"]}


def test_a_long_call_is_drawn_in_part():
    graph = Timeline(400).lattice(sausage(*[{"a": 0, "b": -1}, {"c": 0}, {"d": 0}] * 600))
    assert MAX_SECONDS - 1 < max(box.start for box in graph.boxes) < MAX_SECONDS
    assert {box for link in graph.links for box in link} == set(graph.boxes)
