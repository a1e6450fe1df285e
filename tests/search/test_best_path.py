from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from csasr.search.decoder import Decoder
from tests.graph.cases import FEW_TOKENS, SHIFT, WIDE, noise, random_case


@given(st.integers(0, 10**6), st.sampled_from([0, 1, 30, 900]), st.sampled_from([1, 7, 300]))
def test_it_is_the_lattice_s_best_path(seed, num_frames, max_active):
    case = random_case(seed)
    log_probs = noise(case.rng, num_frames, FEW_TOKENS)
    config = WIDE.model_copy(update={"max_active": max_active, "lattice_beam": 1e-4})
    decoder = Decoder(case.graph, FEW_TOKENS, config, SHIFT)
    expected = decoder.decode([log_probs], case.scales)[0].best_path(case.scales).words
    found = decoder.best_path(log_probs, case.scales).words
    assert found == tuple(replace(word, conf=1.0) for word in expected)
