"""Checking log-probabilities, and choosing the frames that are worth searching."""

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.runtime.windows import LogProbs
from csasr.text.tokens import BLANK, TokenTable

_FLOOR = np.float32(-1e4)


def checked(log_probs: LogProbs, tokens: TokenTable) -> LogProbs:
    """Return a float32 copy in which nothing is quite impossible, so that a path always exists."""
    if log_probs.ndim != 2 or log_probs.shape[1] != len(tokens):
        raise CsasrError(
            f"Log-probabilities of shape {log_probs.shape} do not fit a model of "
            f"{len(tokens)} tokens. Use the graph and tokens of the model that made them."
        )
    if not (log_probs < -_FLOOR).all():
        raise CsasrError(
            "The log-probabilities hold NaN or infinity, or values above 10,000. "
            "Check the audio, and that the model's training did not diverge."
        )
    return np.maximum(log_probs, _FLOOR, dtype=np.float32, order="C")


def posteriors_of(log_probs: LogProbs, tokens: NDArray[np.intp] | int) -> NDArray[np.float32]:
    """Return the normalised posterior of one token in each frame."""
    shifted = log_probs - log_probs.max(axis=1, keepdims=True)
    # Denormal numbers are slow to compute with.
    weights = np.exp(np.maximum(shifted, -80))
    return weights[np.arange(len(weights)), tokens] / weights.sum(axis=1)


def frames_to_search(
    log_probs: LogProbs, threshold: float, after_blank: bool = False
) -> tuple[NDArray[np.intp], bool]:
    """Return all frames but those that go on with a run of sure blanks, and whether one is open.

    The first of each run stays, to keep repeated tokens apart. `after_blank` is the second result
    for the frames before these.
    """
    sure = np.concatenate([[after_blank], posteriors_of(log_probs, BLANK) > threshold])
    return np.flatnonzero(~(sure[1:] & sure[:-1])), bool(sure[-1])
