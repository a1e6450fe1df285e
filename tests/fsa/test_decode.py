from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.graph.config import SearchConfig
from csasr.graph.scales import Scales
from csasr.search.decoder import Decoder
from tests.graph.cases import (
    FEW_TOKENS,
    SHIFT,
    TOKENS,
    WIDE,
    noise,
    random_case,
    sequence_scores,
    small_graph,
)

pytest.importorskip("k2")
from csasr.fsa.decode import K2Decoder


@pytest.fixture(autouse=True, scope="module")
def only_k2():
    """Fail if k2 loses an utterance, as our search would then be compared with itself."""
    with patch("csasr.fsa.decode.logger.warning", side_effect=AssertionError):
        yield


@given(st.integers(0, 10**6))
def test_with_wide_beams_both_searches_find_the_same_paths_and_scores(seed):
    case = random_case(seed)
    batch = [noise(case.rng, length, FEW_TOKENS) for length in (3, 0, 6, 1, 5, 4)]
    lattices = K2Decoder(case.graph, FEW_TOKENS, WIDE, SHIFT).decode(batch, case.scales)
    for log_probs, theirs in zip(batch, lattices, strict=True):
        ours = case.lattice(log_probs)
        assert sequence_scores(ours, ours.weights(case.scales)) == pytest.approx(
            sequence_scores(theirs, theirs.weights(case.scales)), abs=1e-2
        )


@pytest.mark.parametrize("seed", range(1, 5))
def test_both_searches_agree_on_long_input_with_skipped_frames(seed):
    case = random_case(seed)
    log_probs = noise(case.rng, 600, FEW_TOKENS)
    log_probs[np.repeat(case.rng.random(60) < 0.3, 10), 0] = 12
    config = WIDE.model_copy(update={"lattice_beam": 4.0, "blank_threshold": 0.98})
    ours = case.lattice(log_probs, config)
    theirs = K2Decoder(case.graph, FEW_TOKENS, config, SHIFT).decode([log_probs], case.scales)[0]
    assert ours.best_scores(case.scales) == pytest.approx(theirs.best_scores(case.scales), abs=0.05)
    assert ours.best_path(case.scales).text == theirs.best_path(case.scales).text
    assert ours.num_arcs == pytest.approx(theirs.num_arcs, rel=0.01)


def test_the_dead_ends_that_k2_leaves_at_narrow_lattice_beams_do_no_harm():
    rng = np.random.default_rng(0)
    batch = [noise(rng, length, TOKENS) for length in range(30, 90)]
    arguments = small_graph(), TOKENS, WIDE.model_copy(update={"lattice_beam": 1.5}), SHIFT
    for ours, theirs in zip(
        Decoder(*arguments).decode(batch), K2Decoder(*arguments).decode(batch), strict=True
    ):
        assert ours.best_scores(Scales()) == pytest.approx(theirs.best_scores(Scales()), abs=1e-2)


def test_an_utterance_gives_the_same_lattice_alone_and_in_any_batch():
    rng = np.random.default_rng(0)
    config = SearchConfig(search_beam=8, max_active=10, min_active=2)
    decoder = K2Decoder(small_graph(), TOKENS, config, SHIFT)
    batch = [noise(rng, length, TOKENS) for length in (40, 7, 0, 140, 40, 1, 75)]
    alone = [decoder.decode([log_probs])[0] for log_probs in batch]
    decoder.decode(batch, Scales(2, -3))
    for order in ([0, 1, 2, 3, 4, 5, 6], [6, 2, 0], [5, 3]):
        for i, lattice in zip(order, decoder.decode([batch[i] for i in order]), strict=True):
            assert lattice.arcs.tolist() == alone[i].arcs.tolist()
