"""What a word's confidence is made from."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from csasr.graph.openfst import Records
from csasr.graph.scales import Calibration
from csasr.lattice.paths import Floats, Indices, word_posteriors

TERMS = ("intercept", "log_odds", "neighbours", "acoustic", "lm", "duration")
"""The members of `Calibration` that multiply the columns of `word_evidence`."""

_SUREST = 1e-4
_NEIGHBOURS = 4


def word_evidence(
    arcs: Records, scores: Mapping[str, NDArray[np.float32]], posteriors: Floats, path: Indices
) -> Floats:
    """Return a row of `TERMS` for each arc of `path`, which holds only words, in time order.

    Values are clipped, so that a word with no rival or one unknown to the LM is no outlier.
    """
    own = word_posteriors(arcs, posteriors, path).clip(_SUREST, 1 - _SUREST)
    places, sums = np.arange(len(path)), np.append(0, own.cumsum())
    low, high = (places - _NEIGHBOURS).clip(0), (places + _NEIGHBOURS + 1).clip(0, len(path))
    ends = arcs["end"][path]
    frames = np.maximum(ends - arcs["start"][path], 1)
    with_blanks = np.maximum(np.diff(ends, prepend=0), frames)
    columns = (
        np.ones(len(path)),
        np.log(own / (1 - own)),
        (sums[high] - sums[low]) / (high - low),
        (scores["am"][path] / with_blanks).clip(-5, 5),
        scores["lm"][path].clip(-15, 0),
        np.log(frames),
    )
    return np.stack(columns, axis=1)


def coefficients(calibration: Calibration) -> Floats:
    return np.array([getattr(calibration, term) for term in TERMS])


def sigmoid(values: Floats) -> Floats:
    return (1 + np.tanh(values / 2)) / 2
