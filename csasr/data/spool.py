"""A list whose items wait on disk. The utterances of 2,000 hours would take several GB."""

import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import TypeVar, overload

_T = TypeVar("_T")


class _Records:
    """Byte strings in a file without a name, which goes with this object."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._bounds = array("q", [0])
        weakref.finalize(self, self._file.close)

    def add(self, record: bytes) -> int:
        self._file.write(record)
        self._bounds.append(self._bounds[-1] + len(record))
        return len(self._bounds) - 2

    def read(self, number: int) -> bytes:
        self._file.flush()
        start, end = self._bounds[number], self._bounds[number + 1]
        return os.pread(self._file.fileno(), end - start, start)


class Spool(Sequence[_T]):
    """An item takes 16 bytes of memory. Each read makes a new copy of it."""

    def __init__(self, items: Iterable[_T] = ()) -> None:
        self._records, self._numbers = _Records(), array("q")
        self.extend(items)

    def append(self, item: _T) -> None:
        self._numbers.append(self._records.add(pickle.dumps(item, pickle.HIGHEST_PROTOCOL)))

    def extend(self, items: Iterable[_T]) -> None:
        for item in items:
            self.append(item)

    def select(self, indices: Iterable[int]) -> "Spool[_T]":
        """Return these items, in this order, without reading them."""
        chosen = copy(self)
        chosen._numbers = array("q", map(self._numbers.__getitem__, indices))
        return chosen

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[_T]:
        return map(pickle.loads, map(self._records.read, self._numbers))

    @overload
    def __getitem__(self, index: int) -> _T: ...

    @overload
    def __getitem__(self, index: slice) -> "Spool[_T]": ...

    def __getitem__(self, index: int | slice) -> "_T | Spool[_T]":
        if isinstance(index, slice):
            return self.select(range(len(self))[index])
        return pickle.loads(self._records.read(self._numbers[index]))
