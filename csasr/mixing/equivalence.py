"""The equivalence constraint: switch only where both word orders agree across the boundary."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

Words = tuple[str, ...]
Link = tuple[int, int]
"""The places of a matrix-language word and of a word that translates it."""

MAX_PHRASE = 10  # Matrix-language words.


class Swap(NamedTuple):
    """`words` of `lang` may stand for the matrix sentence's words from `start` to before `end`."""

    start: int
    end: int
    words: Words
    lang: str
    listed: bool = False


def equivalent_swaps(links: Collection[Link], translation: Words, lang: str) -> Iterator[Swap]:
    """Yield the phrases of a sentence that may be said in the language of its translation.

    A phrase starts and ends with linked words, and no link leaves it on either side. The nearest
    linked word before it must be translated before it, and the nearest one after it, after it.

    >>> links = [(0, 1), (1, 2), (2, 0)]  # my card block, and its English
    >>> [" ".join(s.words) for s in equivalent_swaps(links, ("block", "my", "card"), "en")]
    ['my', 'block my card']
    """
    places = sorted({place for place, _ in links})
    targets = [[j for i, j in links if i == place] for place in places]
    for first, start in enumerate(places):
        low, high = len(translation), -1
        for last, end in enumerate(places[first : first + MAX_PHRASE], first):
            low, high = min(low, *targets[last]), max(high, *targets[last])
            if (
                end - start < MAX_PHRASE
                and (first == 0 or max(targets[first - 1]) < low)
                and (last + 1 == len(places) or min(targets[last + 1]) > high)
                and all(start <= i <= end for i, j in links if low <= j <= high)
            ):
                yield Swap(start, end + 1, translation[low : high + 1], lang)
