"""Dev and test sets for a corpus that has none."""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from csasr.data.entries import Entry

# What a split keeps together, best first.
_UNITS = ("speaker", "recording", "utterance")


@dataclass(frozen=True)
class Split:
    """The set of each entry, and the unit that no two sets share."""

    sets: list[str]
    unit: str


def split(entries: Iterable[Entry], dev_fraction: float, test_fraction: float) -> Split | None:
    """Hold out speakers, else recordings, else utterances; None if there are too few even of those.

    The hash of a speaker's name places them in [0, 1). The bottom of that range is test and the
    top is dev, so more data moves no one out of train. A set whose range is empty takes the
    nearest speaker. One who says over half of the utterances always stays in train.
    """
    speakers, recordings, ids = [], [], []
    for entry in entries:
        speakers.append(sys.intern(entry.speaker or ""))
        recordings.append(sys.intern(entry.recording))
        ids.append(entry.id)
    # An unknown speaker is taken to be in one call only.
    voices = [own or recording for own, recording in zip(speakers, recordings, strict=True)]
    for unit, keys in zip(_UNITS, (voices, recordings, ids), strict=True):
        if unit == "speaker" and (not any(speakers) or _are_roles(speakers, recordings)):
            continue
        sizes = Counter(keys)
        if len(sizes) <= bool(dev_fraction) + bool(test_fraction):
            continue
        ranked = sorted(
            (_position(name), name) for name, size in sizes.items() if 2 * size <= len(keys)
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
        return Split([held_out.get(key, "train") for key in keys], unit)
    return None


def _are_roles(speakers: Sequence[str], recordings: Sequence[str]) -> bool:
    """Tell `Agent` and `Customer` from names: two of them are each in over half of the calls."""
    pairs = {pair for pair in zip(speakers, recordings, strict=True) if pair[0]}
    calls = len({recording for _, recording in pairs})
    widest = Counter(speaker for speaker, _ in pairs).most_common(2)
    return calls > 2 and len(widest) == 2 and 2 * widest[1][1] > calls


def _position(name: str) -> float:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:6], "big") / 2**48
