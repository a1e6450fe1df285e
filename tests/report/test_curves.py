from hypothesis import given
from hypothesis import strategies as st

from csasr.lattice.tuning import sweep_lm_scale
from csasr.report.curves import Axis
from csasr.scoring.utterances import Utterance
from tests.lattice.cases import sausage


@given(st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=5))
def test_a_few_ticks_span_the_values(values):
    axis = Axis.over(values)
    assert 2 <= len(axis.ticks) <= 8
    assert all(-1e-6 <= axis.share(value) <= 1 + 1e-6 for value in values)


def test_the_sweep_crosses_where_the_lm_outweighs_the_sound():
    lattice = sausage({"loan": (-1, 0), "lone": (0, -2)}, {"due": (0, -1), "do": (-3, 0)})
    refs = {"u": Utterance.from_text("u", "loan due")}
    assert sweep_lm_scale({"u": lattice}, refs, [0.4, 0.6, 2.9, 3.1]) == [50, 0, 0, 50]
