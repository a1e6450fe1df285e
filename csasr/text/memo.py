"""A cache for functions that are called for every running word."""

from collections.abc import Callable
from typing import TypeVar

_Value = TypeVar("_Value")
_MOST_WORDS = 1 << 18


class _Memo(dict[str, _Value]):
    def __init__(self, function: Callable[[str], _Value]) -> None:
        self._function = function

    def __missing__(self, word: str) -> _Value:
        if len(self) >= _MOST_WORDS:
            self.clear()
        value = self[word] = self._function(word)
        return value


def memo(function: Callable[[str], _Value]) -> Callable[[str], _Value]:
    """Remember results. It starts afresh when full, and so is twice as fast as `lru_cache`."""
    return _Memo(function).__getitem__
