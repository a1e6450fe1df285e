"""Reading millions of short fields with array operations, as a Python object for each is slow."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csasr.lm.tree import ABSENT, Ids

_CHUNK = 8
_CHUNK_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_CHUNK + 1)], dtype=np.uint64)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_DECIMAL = 24


@dataclass(frozen=True)
class Fields:
    """Stretches of `text`, which has enough spaces after the last one to read past its end."""

    text: bytes
    starts: NDArray[np.intp]
    sizes: NDArray[np.intp]

    @classmethod
    def split(cls, text: bytes) -> "Fields":
        """Return the fields that `text.split()` gives."""
        text += b" " * _LONGEST_DECIMAL
        codes = np.frombuffer(text, np.uint8)
        is_space = (codes == ord(" ")) | ((codes >= ord("\t")) & (codes <= ord("\r")))
        edges = np.flatnonzero(np.diff(is_space, prepend=True))
        return cls(text, edges[::2], edges[1::2] - edges[::2])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: NDArray[np.intp] | NDArray[np.bool_]) -> "Fields":
        return Fields(self.text, self.starts[index], self.sizes[index])

    def tolist(self) -> list[bytes]:
        bounds = zip(self.starts.tolist(), (self.starts + self.sizes).tolist(), strict=True)
        return [self.text[start:stop] for start, stop in bounds]

    def per_line(self) -> NDArray[np.intp]:
        """Return how many fields each line has."""
        line_ends = np.flatnonzero(np.frombuffer(self.text, np.uint8) == ord("\n"))
        return np.diff(np.searchsorted(self.starts, line_ends), prepend=0, append=len(self))

    def numbers(self) -> NDArray[np.float64]:
        """Return what `float` makes of each field, or NaN."""
        codes = np.frombuffer(self.text, np.uint8)
        negative = codes[self.starts] == ord("-")
        values = np.zeros(len(self))
        digits, points, decimals = np.zeros((3, len(self)), dtype=np.uint8)
        for column in range(min(self.sizes.max(initial=0), _LONGEST_DECIMAL)):
            code = codes[column:][self.starts] * (column < self.sizes)
            digit = code - np.uint8(ord("0"))
            is_digit = digit < 10
            values = np.where(is_digit, values * 10 + digit, values)
            digits += is_digit
            points += code == ord(".")
            decimals += is_digit * points
        values /= 10.0**decimals
        values[negative] *= -1
        unusual = (digits + points + negative != self.sizes) | (digits == 0) | (points > 1)
        values[unusual] = [_float_or_nan(field) for field in self[unusual].tolist()]
        return values

    def hashes(self) -> NDArray[np.uint64]:
        """Return a 64-bit hash of each field."""
        # The eight bytes from each position, as one number.
        chunks: NDArray[np.uint64] = np.ndarray(
            len(self.text) - _CHUNK, "<u8", self.text, strides=(1,)
        )
        hashes = self.sizes.astype(np.uint64) * _GOLDEN_RATIO
        rows, starts, sizes = np.arange(len(self)), self.starts, self.sizes
        while len(rows):
            mixed = hashes[rows] ^ (chunks[starts] & _CHUNK_MASKS[np.minimum(sizes, _CHUNK)])
            for _ in range(2):
                mixed = (mixed ^ (mixed >> np.uint64(32))) * _GOLDEN_RATIO
            hashes[rows] = mixed
            longer = np.flatnonzero(sizes > _CHUNK)
            rows, starts, sizes = rows[longer], starts[longer] + _CHUNK, sizes[longer] - _CHUNK
        return hashes


class FieldIndex:
    """Looks up fields in a mapping, through a table of hashes that holds nearly all its keys."""

    def __init__(self, ids: Mapping[bytes, int]) -> None:
        self._mapping = ids
        bits = len(ids).bit_length() + 4
        self._shift = np.uint64(64 - bits)
        self._hashes = Fields.split(b" ".join(ids)).hashes()
        self._ids = np.fromiter(ids.values(), np.int32)
        self._rows = np.zeros(1 << bits, dtype=np.int32)
        # Earlier keys win a shared slot, as frequent words tend to come first.
        self._rows[self._hashes[::-1] >> self._shift] = np.arange(len(ids))[::-1]

    def look_up(self, fields: Fields) -> Ids:
        """Return each field's id, or `ABSENT`."""
        hashes = fields.hashes()
        rows = self._rows[hashes >> self._shift]
        ids = self._ids[rows]
        displaced = self._hashes[rows] != hashes
        ids[displaced] = [self._mapping.get(key, ABSENT) for key in fields[displaced].tolist()]
        return ids


def _float_or_nan(field: bytes) -> float:
    try:
        return float(field)
    except ValueError:
        return np.nan
