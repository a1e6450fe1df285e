"""Names for the LLM's corpus. Those of dev and test are in none of the sentences that it reads."""

import random
import zlib
from pathlib import Path
from typing import NamedTuple

import regex
from starter_names import Names

# With a first name before them, these make localities that no vocabulary has.
PLACE_ENDINGS = {
    "pur": "पुर", "puram": "पुरम", "ganj": "गंज", "garh": "गढ़", "wadi": "वाड़ी", "halli": "हल्ली",
    "palli": "पल्ली", "pet": "पेट", "kot": "कोट", "guda": "गुडा", "gaon": "गांव", " nagar": " नगर",
    " vihar": " विहार", " bagh": " बाग",
}  # fmt: skip
_HELD_OUT_SHARE = 1 / 3


class Name(NamedTuple):
    spoken: str  # In Devanagari, for the synthesiser.
    written: str  # In either script, as a user might list it.


class Filled(NamedTuple):
    spoken: str
    written: str
    names: list[str]


class NamePool:
    def __init__(self, text: Path, held_out: bool) -> None:
        names = Names(text)
        self._people, self._places = (
            [pair for pair in pairs if (_share(pair[1]) < _HELD_OUT_SHARE) == held_out]
            for pairs in (names.people, names.places)
        )

    def draw(self, gap: str, rng: random.Random) -> Name:
        """Half the places are invented. Half of all names are written in Latin letters."""
        if gap == "<place>" and rng.random() < 0.5:
            latin, native = rng.choice(self._places)
        else:
            latin, native = rng.choice(self._people)
            if gap == "<place>":
                ending = rng.choice(list(PLACE_ENDINGS))
                latin, native = latin + ending, native + PLACE_ENDINGS[ending]
        return Name(native, latin.lower() if _share(native[::-1]) < 0.5 else native)

    def fill(self, line: str) -> Filled:
        """Replace `<name>` and `<place>`, by choices that depend on the line alone."""
        rng, parts = random.Random(line), regex.split("(<name>|<place>)", line)
        names = [self.draw(gap, rng) for gap in parts[1::2]]
        spoken, written = parts.copy(), parts.copy()
        spoken[1::2], written[1::2] = [one.spoken for one in names], [one.written for one in names]
        return Filled("".join(spoken), "".join(written), written[1::2])


def _share(text: str) -> float:
    return zlib.crc32(text.encode()) / 2**32
