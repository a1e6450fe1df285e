"""The sounds in which hotwords and tokens meet, and what it costs to hear one for another.

A string of sounds has a character for each. A Devanagari letter stands for itself, without its
inherent vowel. An ASCII letter stands for a whole family, as Latin spelling does: `t` is any of
त थ ट ठ. `a` may be short or long, `A` is long, `C` is च, `S` is श, `N` is a nasal sign, and `c` is
the Latin letter, whose sound is unknown. Costs are in nats.
"""

import re
import unicodedata
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_FAMILIES = {
    "a": "अ", "A": "आ", "i": "इई", "u": "उऊ", "e": "एऐ", "o": "ओऔऑ",
    "k": "कख", "g": "गघ", "C": "चछ", "j": "जझ", "t": "तथटठ", "d": "दधडढ", "p": "प", "f": "फ",
    "b": "बभ", "n": "नण", "m": "म", "y": "य", "r": "र", "l": "ल", "v": "व", "s": "स", "S": "श",
    "h": "ह", "N": "", "R": "", "z": "", "c": "",
}  # fmt: skip
# Letters of other alphabets match only themselves, or one that shares their slot.
_OTHERS = "".join(map(chr, range(0x100, 0x140)))
SOUNDS = "".join(_FAMILIES) + "".join(_FAMILIES.values()) + _OTHERS

_VOWELS = "aAiueo"
_SAME_FAMILY, _SAME_KIND, _UNRELATED = 0.4, 4.5, 5.5
# Any two families of a group can be heard for each other at its cost.
_NEAR = {
    0.3: "aA nN jz ck cC",
    1.0: "mN sS pf dR rR cs",
    1.7: "ie uo bv nm iy",
    2.3: "kg td pb Cj sz CS ae ao au Ae Ao uv ey rl",
    3.5: f"{_VOWELS} ptkC bdgj rdl nl jy sf sC ov vm cg fh",
}
# For a sound that is said but not heard, for one that is heard but not said, and what hearing a
# sound says for a hotword that has it.
_LOST = {"a": 0.5, "hyN": 2.3, "Aiueo": 3.7, "vrRn": 4.5, "": 6.0}
_STRAY = {"ah": 0.7, "yN": 1.0, "Aiueo": 1.5, "": 2.2}
_EVIDENCE = {"a": 0.5, "AiueohyN": 1.8, "": 2.0}

_ALIKE = str.maketrans(
    {
        **dict(zip("ािीुूेैोौॉॅॆॊऍऎऒ", "आइईउऊएऐओऔऑऐएओऐएओ", strict=True)),
        **dict(zip("ंँःङञळषwq", "NNहननलशvk", strict=True)),
        "ृ": "रइ",
        "ऋ": "रइ",
        "x": "ks",
    }
)
# The other scripts of India have their letters in Devanagari's order.
_INDIC = {code: 0x900 + code % 0x80 for code in range(0x980, 0xD80)}
_FLAP, _GYA, _DOUBLED = re.compile("[डढ]़"), re.compile("ज्ञ"), re.compile(r"(.)\1+")


def letter_sounds(text: str) -> str:
    """Return the sounds of a word or piece, letter by letter. A doubled sound counts once."""
    text = unicodedata.normalize("NFD", text.lower()).translate(_INDIC)
    text = _FLAP.sub("R", _GYA.sub("गय", text)).translate(_ALIKE)
    sounds = (c if c in SOUNDS else _OTHERS[ord(c) % len(_OTHERS)] for c in text if c.isalpha())
    return undoubled("".join(sounds))


def undoubled(sounds: str) -> str:
    return _DOUBLED.sub(r"\1", sounds)


def encode(sounds: str) -> NDArray[np.uint8]:
    """Return each sound's place in `SOUNDS`."""
    return _places()[np.frombuffer(sounds.encode("utf-32-le"), dtype=np.uint32)]


@cache
def _places() -> NDArray[np.uint8]:
    places = np.zeros(ord(max(SOUNDS)) + 1, dtype=np.uint8)
    places[list(map(ord, SOUNDS))] = np.arange(len(SOUNDS))
    return places


class Confusions(NamedTuple):
    """Probabilities, relative to that of hearing what was said. Indices are places in `SOUNDS`.

    Attributes:
        heard_for: By the sound heard, then the sound said.
        lost: That a sound is said and not heard.
        stray: That a sound is heard and not said.
        evidence: In nats, what hearing a sound says for a hotword that has it: about how rare it
            is, less the chance of mishearing it.
    """

    heard_for: NDArray[np.float32]
    lost: NDArray[np.float32]
    stray: NDArray[np.float32]
    evidence: NDArray[np.float32]


@cache
def confusions() -> Confusions:
    family = {sound: sound for sound in SOUNDS}
    family |= {letter: name for name, letters in _FAMILIES.items() for letter in letters}
    near = {
        pair: cost
        for cost, groups in reversed(_NEAR.items())
        for group in groups.split()
        for pair in permutations(group, 2)
    }

    def cost(heard: str, said: str) -> float:
        one, other = family[heard], family[said]
        if one == other:
            return 0 if heard == said or one in (heard, said) else _SAME_FAMILY
        same_kind = (one in _VOWELS) == (other in _VOWELS)
        return near.get((one, other), _SAME_KIND if same_kind else _UNRELATED)

    def by_family(table: dict[str, float]) -> NDArray[np.float32]:
        values = {name: value for names, value in table.items() for name in names}
        return np.array([values.get(family[sound], table[""]) for sound in SOUNDS], np.float32)

    costs = np.array([[cost(heard, said) for said in SOUNDS] for heard in SOUNDS], np.float32)
    lost, stray, evidence = map(by_family, (_LOST, _STRAY, _EVIDENCE))
    return Confusions(np.exp(-costs), np.exp(-lost), np.exp(-stray), evidence)
