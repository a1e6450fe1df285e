"""The languages of the references, and the words at which they change."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from csasr.scoring.ragged import Ints, Mask, Ragged
from csasr.scoring.utterances import Utterance
from csasr.text.tagger import tag_words

WINDOW_SECONDS = 1.0
# Times are rounded in files, so a word that only touches the window must not count by chance.
_TOUCHING = 1e-6


def tag_references(texts: Iterable[str]) -> list[list[str]]:
    """Return the languages of each text's normalised words, which are joined by spaces.

    A sentence in which each word is English even on its own is not worth the tagger's time.
    """
    return [
        ["en"] * len(words) if all(map(_is_english, words)) else tag_words(words)
        for words in map(str.split, texts)
    ]


def untagged_texts(refs: Iterable[Utterance]) -> list[str]:
    """Return what `tag_references` takes, for the references that have no languages."""
    return [" ".join(ref.words) for ref in refs if not ref.languages]


@lru_cache(maxsize=1 << 17)
def _is_english(word: str) -> bool:
    return tag_words([word]) == ["en"]


def find_switches(languages: Ragged, spoken: Mask) -> tuple[Ints, Ints]:
    """Return the positions of the words before and after each boundary, among the `spoken`."""
    positions = np.flatnonzero(spoken)
    before, after = positions[:-1], positions[1:]
    differ = languages.values[before] != languages.values[after]
    is_switch = differ & (languages.rows[before] == languages.rows[after])
    return before[is_switch], after[is_switch]


def switch_words(
    refs: Sequence[Utterance], words: Ragged, before: Ints, after: Ints
) -> tuple[Mask, bool]:
    """Return which words are at a switch, and whether times decided it.

    The word on each side always is. If every utterance with a switch has times, so is any word
    that overlaps the window centred between the two.
    """
    chosen = np.zeros(len(words.values), np.bool_)
    chosen[before] = chosen[after] = True
    rows = np.unique(words.rows[before]).tolist()
    if not rows or not all(refs[row].times for row in rows):
        return chosen, False
    spans = chain.from_iterable(ref.times or [(0.0, 0.0)] * len(ref.words) for ref in refs)
    starts, ends = np.fromiter(chain.from_iterable(spans), np.float64).reshape(-1, 2).T
    centres = (ends[before] + starts[after]) / 2
    reach = WINDOW_SECONDS / 2 - _TOUCHING
    # Complex numbers sort by their real part first: here by utterance, and then by time.
    boundaries = np.sort(words.rows[before] + 1j * centres)
    first = np.searchsorted(boundaries, words.rows + 1j * (starts - reach))
    last = np.searchsorted(boundaries, words.rows + 1j * (ends + reach))
    return chosen | (last > first), True
