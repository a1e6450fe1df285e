"""Word classes: an LM's word such as `<name>` stands for any phrase of a list."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from csasr.text.annotations import meaning

Phrase = tuple[str, ...]

CLASS_TAG = re.compile(r"<[^\W\d][\w-]{0,39}>")
EXIT = -1


class MemberArc(NamedTuple):
    """A word of a member, its log-probability, and the state after it: `EXIT` after the last."""

    word: str
    score: float
    dst: int


@dataclass(frozen=True)
class WordClass:
    """Phrases of normalised words, each as likely as its positive weight."""

    weights: Mapping[Phrase, float]

    @cached_property
    def words(self) -> list[str]:
        return list(dict.fromkeys(word for phrase in self.weights for word in phrase))

    @cached_property
    def states(self) -> list[tuple[MemberArc, ...]]:
        """The arcs of each state of the members' smallest automaton, which starts in the last.

        Members share their endings as well as their beginnings, so that a regular list, such as
        all amounts up to a lakh, takes few arcs.
        """
        numbers: dict[tuple[MemberArc, ...], int] = {}

        def state(phrases: Sequence[Phrase], depth: int) -> int:
            groups: dict[tuple[str, bool], list[Phrase]] = defaultdict(list)
            for phrase in phrases:
                groups[phrase[depth], len(phrase) > depth + 1].append(phrase)
            masses = {key: sum(map(self.weights.__getitem__, groups[key])) for key in groups}
            log_total = math.log(sum(masses.values()))
            arcs = (
                MemberArc(
                    word,
                    round(math.log(masses[word, goes_on]) - log_total, 4),
                    state(groups[word, goes_on], depth + 1) if goes_on else EXIT,
                )
                for word, goes_on in sorted(groups)
            )
            return numbers.setdefault(tuple(arcs), len(numbers))

        state(list(self.weights), 0)
        return list(numbers)


Classes = Mapping[str, WordClass]
"""Classes by their tags, such as `<name>`."""


def class_tags(words: Iterable[str]) -> list[str]:
    """Return the classes among an LM's words: those like `<name>` that are no transcriber's tag."""
    return [word for word in words if CLASS_TAG.fullmatch(word) and meaning(word) is None]
