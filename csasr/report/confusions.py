"""The commonest errors, and those whose counts differ most between two systems."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from csasr.report.systems import Scored
from csasr.scoring.icefall import GAP, aligned_steps

_SHOWN = 10


class Confusion(NamedTuple):
    """What was said and what was written, either of which may be "", and each system's count."""

    ref: str
    hyp: str
    counts: list[int]


def commonest(scored: Sequence[Scored]) -> dict[str, list[Confusion]]:
    """Return lists of confusions by their titles."""
    counters = [
        Counter(step for steps in aligned_steps(own.scores) for step in steps if not step.correct)
        for own in scored
    ]
    confusions = [
        Confusion(_word(step.ref), _word(step.hyp), [counter[step] for counter in counters])
        for step in sorted(set().union(*counters))
    ]
    confusions.sort(key=lambda confusion: -sum(confusion.counts))
    lists = {
        "Substitutions": [own for own in confusions if own.ref and own.hyp],
        "Deletions": [own for own in confusions if not own.hyp],
        "Insertions": [own for own in confusions if not own.ref],
    }
    if len(scored) > 1:
        confusions.sort(key=lambda confusion: -abs(confusion.counts[1] - confusion.counts[0]))
        lists["Rarer in B"] = [own for own in confusions if own.counts[1] < own.counts[0]]
        lists["Commoner in B"] = [own for own in confusions if own.counts[1] > own.counts[0]]
    return {title: own[:_SHOWN] for title, own in lists.items()}


def _word(word: str) -> str:
    return "" if word == GAP else word
