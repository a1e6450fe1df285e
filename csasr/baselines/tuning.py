"""Choosing the cascade's window, smoothing, padding and stitching on dev."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from csasr.baselines.cascade import Cascade, Clip, Routing
from csasr.lattice.oracle import count_errors
from csasr.scoring.utterances import Utterance
from csasr.text.normalise import UNINTELLIGIBLE

# The first of these need no new search.
_CHOICES: dict[str, Sequence[Any]] = {
    "threshold": [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8],
    "trust": [0.0, 0.25, 0.5, 1.0, 2.0],
    "softness": [0.0, 0.5, 1.0],
    "overlap": [0.0, 0.15, 0.25, 0.4],
    "word_bonus": [-6.0, -3.0, -1.5, 0.0, 1.5, 3.0, 6.0],
    "lm_factor": [0.5, 0.75, 1.0, 1.3, 1.7],
    "throughout": [False, True],
    "padding": [0.0, 0.04, 0.08, 0.16, 0.32, 0.64],
    "switch_cost": [0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0],
}


def tune_routing(
    cascade: Cascade, clips: Sequence[Clip], refs: Sequence[Utterance]
) -> dict[Routing, float]:
    """Return every routing that was tried with its MER, the best first.

    Both designs are tuned: routed segments, and then all the recognisers on the whole utterance.
    """
    words = max(1, sum(word != UNINTELLIGIBLE for ref in refs for word in ref.words))
    tried: dict[Routing, float] = {}

    def mer(routing: Routing) -> float:
        if routing not in tried:
            texts = [own.text for own in cascade.transcribe(clips, routing)]
            tried[routing] = 100 * int(count_errors([r.words for r in refs], texts).sum()) / words
        return tried[routing]

    choices = {"window": cascade.windows, **_CHOICES}
    best = climb(Routing(cascade.windows[-1]), choices, mer)
    del choices["padding"], choices["throughout"]
    climb(replace(best, padding=None, throughout=True), choices, mer)
    return dict(sorted(tried.items(), key=lambda item: item[1]))


def climb(
    start: Routing, choices: Mapping[str, Sequence[Any]], cost: Callable[[Routing], float]
) -> Routing:
    """Move one setting at a time to a neighbouring value, until no such move lowers the cost."""
    best, before = start, None
    while best != before:
        before = best
        for name, values in choices.items():
            for step in (1, -1):
                index = values.index(getattr(best, name))
                while 0 <= (index := index + step) < len(values):
                    if cost(moved := replace(best, **{name: values[index]})) >= cost(best):
                        break
                    best = moved
    return best
