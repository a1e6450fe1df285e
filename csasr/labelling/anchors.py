"""Where recognised words lie in a long transcript, in time and memory near to linear."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

# Of a pair that the transcript has more often, only so many places are tried: those most in step.
_MAX_PLACES = 30


def find_anchors(heard: Sequence[str], written: Sequence[str]) -> list[tuple[int, int]]:
    """Return the longest chain of (heard, written) positions, rising in both, of equal word pairs.

    Unlike an edit distance, it loses nothing to long stretches that only one side has.
    """
    places: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, pair in enumerate(pairwise(written)):
        places[pair].append(at)
    # For each length of chain, the least written position at which one ends, and its last link.
    ends: list[int] = []
    tips: list[int] = []
    links: list[tuple[int, int, int]] = []
    for at, pair in enumerate(pairwise(heard)):
        own = places.get(pair, [])
        nearest = bisect_left(own, at * len(written) / len(heard))
        first = max(0, min(nearest - _MAX_PLACES // 2, len(own) - _MAX_PLACES))
        # Backwards, so that two places of one heard pair never join the same chain.
        for place in reversed(own[first : first + _MAX_PLACES]):
            length = bisect_left(ends, place)
            if ends[length : length + 1] != [place]:
                links.append((at, place, tips[length - 1] if length else -1))
                ends[length : length + 1], tips[length : length + 1] = [place], [len(links) - 1]
    chain, link = [], tips[-1] if tips else -1
    while link >= 0:
        at, place, link = links[link]
        chain.append((at, place))
    return chain[::-1]
