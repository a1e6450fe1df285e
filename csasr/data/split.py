"""Dev and test sets for a corpus that has none."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from csasr.data.entries import Entry

# What a split keeps together, best first. An unknown speaker is taken to be in one call only.
_UNITS: dict[str, Callable[[Entry], str]] = {
    "speaker": lambda entry: entry.speaker or entry.recording,
    "recording": lambda entry: entry.recording,
    "utterance": lambda entry: entry.id,
}


@dataclass(frozen=True)
class Split:
    """The set of each entry, and the unit that no two sets share."""

    sets: list[str]
    unit: str


def split(entries: Sequence[Entry], dev_fraction: float, test_fraction: float) -> Split | None:
    """Hold out speakers, else recordings, else utterances; None if there are too few even of those.

    The hash of a speaker's name places them in [0, 1). The bottom of that range is test and the
    top is dev, so more data moves no one out of train. A set whose range is empty takes the
    nearest speaker. One who says over half of the utterances always stays in train.
    """
    for unit, key in _UNITS.items():
        if unit == "speaker" and not any(entry.speaker for entry in entries):
            continue
        sizes = Counter(map(key, entries))
        if len(sizes) <= bool(dev_fraction) + bool(test_fraction):
            continue
        ranked = sorted(
            (_position(name), name) for name, size in sizes.items() if 2 * size <= len(entries)
        )
        in_test = sum(position < test_fraction for position, _ in ranked)
        in_dev = sum(position >= 1 - dev_fraction for position, _ in ranked)
        held_out = {}
        for name, fraction, count, nearest_first in [
            ("test", test_fraction, in_test, ranked),
            ("dev", dev_fraction, in_dev, ranked[::-1]),
        ]:
            if fraction:
                taken = nearest_first[: max(1, min(count, len(sizes) // 3))]
                held_out.update({group: name for _, group in taken})
        return Split([held_out.get(key(entry), "train") for entry in entries], unit)
    return None


def _position(name: str) -> float:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:6], "big") / 2**48
