import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from csasr.runtime.windows import run_in_windows


@given(st.lists(st.integers(800, 8000 * 100), max_size=3), st.sampled_from([25, 50]))
@example([8000 * 20, 8000 * 20 + 1, 8000 * 36, 8000 * 36 + 319], 25)
def test_every_frame_comes_once_in_order_from_a_bounded_window(sizes, frame_rate):
    hop = 8000 // frame_rate

    def first_sample_of_each_frame(windows):
        assert all(len(window) <= 20 * 8000 for window in windows)
        return [window[: len(window) // hop * hop : hop, None] for window in windows]

    waves = [np.arange(size, dtype=np.float32) for size in sizes]
    outputs = run_in_windows(first_sample_of_each_frame, waves, frame_rate, 1)
    assert [output[:, 0].tolist() for output in outputs] == [
        list(range(0, size // hop * hop, hop)) for size in sizes
    ]
