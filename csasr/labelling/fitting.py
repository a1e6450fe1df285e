"""The best CTC path through a stretch of transcript that may lack words, or have too many."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.graph.lexicon import Spelling
from csasr.runtime.windows import LogProbs
from csasr.text.tokens import BLANK

# Nats: the most that a frame between words can cost, and the cost of leaving out any run of words.
_UNWRITTEN, _SKIP = 3.0, 24.0
# A frame between words is speech if blank is this far behind the best token.
_SPEECH = 1.0
# One frame counts for at most this in a misfit, as networks are far too sure of themselves.
_WORST = 5.0
_FRAMES_A_LETTER = 1.5
_GAP, _FIRST, _LAST = 1, 2, 4


class Fitted(NamedTuple):
    """A word, or with `word` None, a sound that no word accounts for.

    Attributes:
        start, end: In frames.
        misfit: The nats by which its frames fall short of their best tokens.
    """

    word: int | None
    start: float
    end: float
    misfit: float


class Window(NamedTuple):
    """Words, and what it costs to start or to end before each of them, and after the last."""

    spellings: Sequence[Sequence[Spelling]]
    starts: NDArray[np.float64]
    ends: NDArray[np.float64]


def fit(
    log_probs: LogProbs, quiet: NDArray[np.bool_], letters: NDArray[np.int64], window: Window
) -> list[Fitted]:
    """Find some of the words in order, each by one of its spellings.

    Args:
        quiet: Whether each frame lies in a pause, where only blank fits.
        letters: How many each token has.
    """
    states = []  # Each one's token, word and kind. The gap before a word has that word's number.
    for word, options in enumerate([*window.spellings, ()]):
        states.append((BLANK, word, _GAP))
        for option in options:
            tokens = list(chain.from_iterable((token, BLANK) for token in option))[:-1]
            for at, token in enumerate(tokens):
                states.append((token, word, _FIRST * (at == 0) + _LAST * (at == len(tokens) - 1)))
    labels, words, kinds = np.array(states, np.int64).T.copy()
    behind = np.minimum(log_probs.max(axis=1, keepdims=True) - log_probs, 2 * _WORST)
    behind[quiet] = behind[quiet].clip(_SPEECH, _WORST)
    behind[quiet, BLANK] = 0
    weights = _weights(behind.argmin(axis=1), letters)
    path = _best_path(-behind, weights, labels, words, kinds, window.starts, window.ends)
    lost = np.minimum(behind[np.arange(len(path)), labels[path]], _WORST)
    entered = np.diff(path, prepend=-1) != 0
    misfits = lost * np.maximum(weights, letters[labels[path]] * entered)
    owners = np.where(kinds[path] == _GAP, np.where(lost > _SPEECH, -1, -2), words[path])
    found, start = [], 0
    for owner, run in groupby(owners.tolist()):
        end = start + len(list(run))
        if owner > -2:
            found.append(
                Fitted(None if owner < 0 else owner, start, end, float(misfits[start:end].sum()))
            )
        start = end
    return found


def _weights(best: NDArray[np.intp], letters: NDArray[np.int64]) -> NDArray[np.float64]:
    """One network gives a whole word a single frame, and another holds each letter for several."""
    runs = np.cumsum(np.diff(best, prepend=-1) != 0)
    return np.maximum(1, _FRAMES_A_LETTER * letters[best] / np.bincount(runs)[runs])


@numba.njit(cache=True, nogil=True)
def _best_path(
    scores: LogProbs,
    weights: NDArray[np.float64],
    labels: NDArray[np.int64],
    words: NDArray[np.int64],
    kinds: NDArray[np.int64],
    starts: NDArray[np.float64],
    ends: NDArray[np.float64],
) -> NDArray[np.int64]:
    best = np.where(kinds == _GAP, -starts[words], -np.inf)
    gaps = np.flatnonzero(kinds == _GAP)
    came_from = np.empty((len(scores), len(labels)), np.int32)
    for frame in range(len(scores)):
        entries, sources = _entries(best, words, kinds)
        for state in range(len(labels) - 1, -1, -1):  # So `best` below is the last frame's.
            score, source = best[state], state
            if kinds[state] & (_GAP | _FIRST):
                # A token that is held on is not said twice.
                repeats = kinds[state] != _GAP and labels[sources[words[state]]] == labels[state]
                gap = gaps[words[state]]
                if repeats and best[gap] > score:
                    score, source = best[gap], gap
                elif not repeats and entries[words[state]] > score:
                    score, source = entries[words[state]], sources[words[state]]
            else:
                leaps = labels[state] != BLANK and labels[state] != labels[state - 2]
                for earlier in range(state - 1 - leaps, state):
                    if best[earlier] > score:
                        score, source = best[earlier], earlier
            heard = scores[frame, labels[state]]
            heard = max(heard, -_UNWRITTEN) if kinds[state] == _GAP else heard
            best[state] = score + weights[frame] * heard
            came_from[frame, state] = source
    entries, sources = _entries(best, words, kinds)
    path, state = np.empty(len(scores), np.int64), sources[(entries - ends).argmax()]
    for frame in range(len(scores) - 1, -1, -1):
        path[frame], state = state, came_from[frame, state]
    return path


@numba.njit(cache=True, nogil=True)
def _entries(
    best: NDArray[np.float64], words: NDArray[np.int64], kinds: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return the best score with which each word can now begin, and the state that it is from."""
    entries, sources = np.full(words[-1] + 1, -np.inf), np.zeros(words[-1] + 1, np.int64)
    for state in range(len(best)):
        word = words[state] + (kinds[state] != _GAP)
        if kinds[state] & (_GAP | _LAST) and best[state] > entries[word]:
            entries[word], sources[word] = best[state], state
    leader = 0
    for word in range(1, len(entries)):
        if entries[word] >= entries[leader]:
            leader = word
        elif entries[word] < entries[leader] - _SKIP:
            entries[word], sources[word] = entries[leader] - _SKIP, sources[leader]
    return entries, sources
