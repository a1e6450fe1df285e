"""Running a network over audio of any length, in windows of bounded size."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from csasr.audio.reading import SAMPLE_RATE, Samples

LogProbs = NDArray[np.float32]

# Audio no longer than the two margins and the step together is one window.
_STEP, _MARGIN = 16, 2  # Seconds.


def run_in_windows(
    network: Callable[[Sequence[Samples]], list[LogProbs]],
    waves: Sequence[Samples],
    frame_rate: int,
    columns: int,
    rate: int = SAMPLE_RATE,
) -> list[LogProbs]:
    """Return (frames, columns) for each wave, and no frames for one under 0.1 s.

    Windows overlap, and each frame comes from a window in which it has context on both sides.
    """
    windows = [
        (i, *window) for i, wave in enumerate(waves) for window in _split(wave, frame_rate, rate)
    ]
    outputs = network([samples for _, samples, _ in windows])
    parts = [[np.empty((0, columns), np.float32)] for _ in waves]
    for (index, _, kept), output in zip(windows, outputs, strict=True):
        parts[index].append(output[kept])
    return [np.concatenate(part) for part in parts]


def _split(wave: Samples, frame_rate: int, rate: int) -> list[tuple[Samples, slice]]:
    """Return each window's samples, and which of its frames to keep."""
    windows: list[tuple[Samples, slice]] = []
    start, last = 0, len(wave) < rate // 10
    while not last:
        end = start + _STEP + 2 * _MARGIN
        last = end * rate >= len(wave)
        first_kept = _MARGIN * frame_rate if start else 0
        kept = slice(first_kept, None if last else (_MARGIN + _STEP) * frame_rate)
        windows.append((wave[start * rate : end * rate], kept))
        start += _STEP
    return windows
