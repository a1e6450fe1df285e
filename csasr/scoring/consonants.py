"""A quick first test of a Latin and a Devanagari word: can each spell the other's consonants?"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from csasr.scoring.acronyms import spelt_letters
from csasr.scoring.jit import Kernel
from csasr.scoring.ragged import Ints, Ragged
from csasr.text.scripts import DEVANAGARI, LATIN, script_of

# For each class of sounds, the letters that demand it of the other word, and further letters
# that can supply it: `c` may be क or स, and `t` may be the श of `station`.
_CLASSES = (
    ("कख", "kqcx"),
    ("गघ", "gxjy"),
    ("kq", "कखन"),
    ("जझ", "jzgsxd"),
    ("jz", "जझयसशट"),
    ("सशष", "scxtzj"),
    ("s", "सशषजझचछलइ"),
    ("चछ", "cts"),
    ("टठतथ", "tdz"),
    ("t", "टठतथदधडचछशषसज"),
    ("दधडढ", "dtr"),
    ("d", "दधडढटतथज"),
    ("नण", "nm"),
    ("n", "नणञङंम"),
    ("म", "mn"),
    ("m", "मं"),
    ("fपफ", "pg"),
    ("p", "पफस"),
    ("बभ", "bvw"),
    ("vb", "वबभम"),
    ("रऋृ", "r"),
    ("r", "रऋृडढ"),
    ("लळ", "l"),
    ("l", "लळकफमड"),
    ("व", "vwubo"),
)
# Each script is a class too, which only the other script supplies.
_SCRIPT_BITS = {LATIN: (1 << 60, 1 << 61), DEVANAGARI: (1 << 61, 1 << 60)}
_OTHER_SCRIPT_BITS = (1 << 62, 0)


def consonant_classes(words: Sequence[str]) -> tuple[Ints, Ints]:
    """Return, as a set of bits for each word, the classes that it demands and that it supplies."""
    bits = np.empty((2, len(words)), np.int64)
    for i, word in enumerate(words):
        demanded, supplied = _word_classes(word)
        # An acronym must also pass for its letters, which lack the च of एच and the ड of जेड.
        if letters := spelt_letters(word):
            letters_demand, letters_supply = _word_classes(letters)
            demanded, supplied = demanded & letters_supply, supplied | letters_demand
        script_demands, script_supplies = _SCRIPT_BITS.get(script_of(word), _OTHER_SCRIPT_BITS)
        bits[:, i] = demanded | script_demands, supplied | script_supplies
    return bits[0], bits[1]


def _word_classes(word: str) -> tuple[int, int]:
    demanded = supplied = 0
    for demands, supplies in map(_letter_classes, word):
        demanded |= demands
        supplied |= supplies
    return demanded, supplied


@cache
def _letter_classes(letter: str) -> tuple[int, int]:
    demands = sum(1 << bit for bit, (sure, _) in enumerate(_CLASSES) if letter in sure)
    others = sum(1 << bit for bit, (_, maybe) in enumerate(_CLASSES) if letter in maybe)
    return demands, demands | others


def plausible_pairs(left: Ragged, right: Ragged, demands: Ints, supplies: Ints) -> Ints:
    """Return the (left, right) positions of words in the same row that meet each other's demands.

    The rows hold indices into `demands` and `supplies`.
    """
    kernel = _plausible_pairs.for_steps(int(left.lengths @ right.lengths))
    arrays = (left.values, left.bounds, right.values, right.bounds, demands, supplies)
    return np.asarray(kernel(*arrays), np.int64).reshape(-1, 2)


@Kernel
def _plausible_pairs(
    left: Ints, left_bounds: Ints, right: Ints, right_bounds: Ints, demands: Ints, supplies: Ints
) -> Ints:
    right_demands, right_lacks = demands[right], ~supplies[right]
    found = []
    for row in range(len(left_bounds) - 1):
        for i in range(left_bounds[row], left_bounds[row + 1]):
            demanded, lacking = demands[left[i]], ~supplies[left[i]]
            for j in range(right_bounds[row], right_bounds[row + 1]):
                if not (demanded & right_lacks[j]) | (lacking & right_demands[j]):
                    found.append(i)
                    found.append(j)
    return np.array(found, np.int64)
