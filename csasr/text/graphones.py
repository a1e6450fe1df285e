"""A joint n-gram model of a word's two spellings, and the search for one given the other.

A graphone is a few Latin letters with the Devanagari that they spell, such as `kha`/`ख`. A pair of
spellings is a sequence of graphones (Bisani and Ney's joint-sequence model).
"""

import math
from collections import defaultdict
from collections.abc import Container, Mapping
from heapq import nlargest
from operator import itemgetter
from typing import Literal

from csasr.text.model_files import Array

Side = Literal["latin", "devanagari"]

_START, _END = 1, 2
_BEAM_NATS = 9.0


class GraphoneModel:
    """A back-off n-gram model over graphones, in the arrays of `csasr.lm.ngram.Trie`.

    Args:
        arrays: `latin` and `devanagari` for each graphone (empty for the sentence marks); and for
            each n-gram its `parent`, last `graphone`, `log_prob`, `backoff`, `suffix` and `state`.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        latin, devanagari = arrays["latin"].tolist(), arrays["devanagari"].tolist()
        self._count = len(latin)
        keys = arrays["parent"].astype("int64") * self._count + arrays["graphone"]
        self._nodes = dict(zip(keys.tolist(), range(len(keys)), strict=True))
        self._log_prob, self._backoff, self._suffix, self._state = (
            arrays[name].tolist() for name in ("log_prob", "backoff", "suffix", "state")
        )
        self._choices: dict[tuple[Side, str], list[tuple[int, str]]] = defaultdict(list)
        for graphone, (letters, sounds) in enumerate(zip(latin, devanagari, strict=True)):
            self._choices["latin", letters].append((graphone, sounds))
            self._choices["devanagari", sounds].append((graphone, letters))
        self._longest = max(map(len, latin + devanagari))

    def spellings(
        self, word: str, side: Side, width: int = 8, prefixes: Container[str] | None = None
    ) -> dict[str, float]:
        """Return spellings in the other script, each with its joint log-probability with `word`.

        Args:
            side: The script of `word`.
            width: How many partial spellings go on from each letter.
            prefixes: If given, only spellings that stay among these strings.
        """
        beams: list[dict[tuple[str, int], float]] = [{} for _ in range(len(word) + 1)]
        beams[0]["", self._state[1 + _START]] = 0.0
        for at in range(len(word)):
            best = nlargest(width, beams[at].items(), key=itemgetter(1))
            best = [entry for entry in best if entry[1] > best[0][1] - _BEAM_NATS]
            for end in range(at + 1, min(at + self._longest, len(word)) + 1):
                beam = beams[end]
                for graphone, piece in self._choices.get((side, word[at:end]), ()):
                    for (spelt, state), score in best:
                        if prefixes is None or spelt + piece in prefixes:
                            step, following = self._step(state, graphone)
                            key = spelt + piece, following
                            if score + step > beam.get(key, -math.inf):
                                beam[key] = score + step
        found: dict[str, float] = {}
        for (spelt, state), score in beams[-1].items():
            found[spelt] = max(found.get(spelt, -math.inf), score + self._step(state, _END)[0])
        return found

    def _step(self, state: int, graphone: int) -> tuple[float, int]:
        score = 0.0
        while (node := self._nodes.get(state * self._count + graphone)) is None:
            score += self._backoff[state]
            state = self._suffix[state]
        return score + self._log_prob[node], self._state[node]
