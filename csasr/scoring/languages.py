"""How well hypotheses tell the languages of words, and the times at which these change."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from csasr.scoring.utterances import Utterance
from csasr.text.model_files import load_model
from csasr.text.scripts import LATIN, script_of
from csasr.text.word_evidence import WordEvidence

_EVERYDAY_ZIPF = 4.0  # Ten in a million words.


@lru_cache(maxsize=1 << 17)
def is_homograph(word: str) -> bool:
    """Tell whether a spelling is an everyday word of both English and romanised Hindi.

    >>> is_homograph("main"), is_homograph("account"), is_homograph("nahi")
    (True, False, False)
    """
    return script_of(word) == LATIN and min(_evidence().listed(word)[:2]) >= _EVERYDAY_ZIPF


def switch_time_errors(refs: Sequence[Utterance], hyps: Sequence[Utterance]) -> NDArray[np.float64]:
    """Return the seconds from each true switch to its hypothesis's nearest in the same direction.

    A switch that has no such partner is infinitely far from one. Only references with times and
    languages count, and only if the hypotheses have them too.
    """
    if not any(hyp.times and hyp.languages for hyp in hyps):
        return np.empty(0)
    errors = []
    for ref, hyp in zip(refs, hyps, strict=True):
        found = _timed_switches(hyp)
        for direction, true_time in _timed_switches(ref):
            distances = (abs(time - true_time) for own, time in found if own == direction)
            errors.append(min(distances, default=np.inf))
    return np.array(errors)


def _timed_switches(utterance: Utterance) -> list[tuple[tuple[str, str], float]]:
    if not (utterance.languages and utterance.times):
        return []
    steps = zip(pairwise(utterance.languages), pairwise(utterance.times), strict=True)
    return [
        ((old, new), (before[1] + after[0]) / 2)
        for (old, new), (before, after) in steps
        if old != new
    ]


@cache
def _evidence() -> WordEvidence:
    return WordEvidence(load_model("tagger"))
