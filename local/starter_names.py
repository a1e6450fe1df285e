"""Names of people and places, for the gaps in the model-written sentences."""

import random
from pathlib import Path

import regex

from csasr.files import read_lines

# With a first name before them, these make localities that sound real.
PLACE_ENDINGS = (
    "पुर", "पुरा", "पुरी", "पुरम", "गंज", "गढ़", "वाड़ी", "हल्ली", "पल्ली", "पेट", "कोट", "गुडा", "गांव",
    " नगर", " नगर", " विहार", " बाग", " चौक", " colony", " road", " market", " garden", " enclave",
)  # fmt: skip
_NAME = regex.compile(r"[\p{Deva}\p{Latn} ]+")


class Names:
    def __init__(self, text: Path) -> None:
        self.people = _pairs(read_lines(text / "indian-names" / "names.tsv")[1:])
        self.places = _pairs(read_lines(text / "indian-districts" / "places.tsv"))

    def fill(self, line: str, invented_share: float, latin: bool = False) -> str:
        """Replace `<name>` and `<place>`, by choices that depend on the line alone."""
        rng, column = random.Random(line), 0 if latin else 1

        def name(gap: regex.Match[str]) -> str:
            if gap[0] == "<name>":
                return rng.choice(self.people)[column]
            if rng.random() < invented_share:
                return rng.choice(self.people)[1] + rng.choice(PLACE_ENDINGS)
            return rng.choice(self.places)[column]

        return regex.sub("<name>|<place>", name, line)


def _pairs(rows: list[str]) -> list[list[str]]:
    """Return each name in Latin letters and in Devanagari."""
    pairs = [row.split("\t")[:2] for row in rows]
    return [pair for pair in pairs if len(pair) == 2 and all(map(_NAME.fullmatch, pair))]
