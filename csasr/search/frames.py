"""Checking log-probabilities, and choosing the frames that are worth searching."""

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.runtime.windows import LogProbs
from csasr.text.tokens import BLANK, TokenTable

_FLOOR = np.float32(-1e4)
_NEGLIGIBLE = 20


def checked(log_probs: LogProbs, tokens: TokenTable) -> LogProbs:
    """Return a float32 copy in which nothing is quite impossible, so that a path always exists."""
    if log_probs.ndim != 2 or log_probs.shape[1] != len(tokens):
        raise CsasrError(
            f"Log-probabilities of shape {log_probs.shape} do not fit a model of "
            f"{len(tokens)} tokens. Use the graph and tokens of the model that made them."
        )
    if not log_probs.max(initial=0) < -_FLOOR:
        raise CsasrError(
            "The log-probabilities hold NaN or infinity, or values above 10,000. "
            "Check the audio, and that the model's training did not diverge."
        )
    return np.maximum(log_probs, _FLOOR, dtype=np.float32, order="C")


@numba.njit(cache=True, nogil=True)
def _is_sure_blank(frame: NDArray[np.float32], threshold: float) -> bool:
    """Tell whether blank's posterior is above the threshold. The scores need not be normalised."""
    total = 0.0
    for score in frame:
        if score > frame[BLANK] - _NEGLIGIBLE:
            total += np.exp(score - frame[BLANK])
            if total * threshold >= 1:
                return False
    return True


@numba.njit(cache=True, nogil=True)
def frames_to_search(
    log_probs: LogProbs, threshold: float, after_blank: bool
) -> tuple[NDArray[np.intp], bool]:
    """Return all frames but those that go on with a run of sure blanks, and whether one is open.

    The first of each run stays, to keep repeated tokens apart. `after_blank` is the second result
    for the frames before these.
    """
    frames, count = np.empty(len(log_probs), np.intp), 0
    for number, frame in enumerate(log_probs):
        is_blank = _is_sure_blank(frame, threshold)
        frames[count] = number
        count += not (is_blank and after_blank)
        after_blank = is_blank
    return frames[:count], after_blank
