import numpy as np
import pytest

from csasr.errors import CsasrError
from csasr.lattice.paths import arc_posteriors
from tests.graph.cases import FEW_TOKENS, noise, random_case, sequence_scores

k2 = pytest.importorskip("k2")
from csasr.fsa import from_k2, to_k2  # noqa: E402


@pytest.fixture(params=[(1, 0), (2, 6), (3, 7)])
def decoded(request):
    seed, num_frames = request.param
    case = random_case(seed)
    return case.lattice(noise(case.rng, num_frames, FEW_TOKENS)), case.scales


def test_round_trip(decoded):
    lattice, scales = decoded
    back = from_k2(to_k2(lattice, scales))
    assert back.num_arcs == lattice.num_arcs
    for name in ("am", "lm"):
        assert sequence_scores(back, back.scores[name]) == pytest.approx(
            sequence_scores(lattice, lattice.scores[name])
        )


def test_k2_finds_the_same_best_path_and_posteriors(decoded):
    lattice, scales = decoded
    fsas = k2.create_fsa_vec([to_k2(lattice, scales)])
    best = from_k2(k2.shortest_path(fsas, use_double_scores=True))
    assert best.best_scores(scales) == pytest.approx(lattice.best_scores(scales))
    assert best.best_path(scales).tagged_text == lattice.best_path(scales).tagged_text
    theirs = fsas.get_arc_post(use_double_scores=True, log_semiring=True).exp().numpy()
    ours = arc_posteriors(lattice.arcs, lattice.weights(scales))
    np.testing.assert_allclose(np.sort(ours), np.sort(theirs), atol=1e-5)


def test_what_is_not_a_lattice_is_refused(decoded):
    fsa = to_k2(*decoded)
    for other, message in (
        (k2.linear_fsa([1, 2]), "no word table"),
        (k2.create_fsa_vec([fsa, fsa]), "a batch of 2"),
        (k2.add_epsilon_self_loops(fsa), "a cycle"),
    ):
        with pytest.raises(CsasrError, match=message):
            from_k2(other)
