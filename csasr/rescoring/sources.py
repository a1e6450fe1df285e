"""Noting which of a user's files a function reads, so that editing one makes its scores stale."""

import os
import site
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

_NOT_THE_USERS: tuple[str | Path, ...] = (
    *(sys.prefix, sys.base_prefix, site.getusersitepackages(), Path(__file__).parents[1]),
    *("/proc", "/sys", "/dev"),
)
_watcher: ContextVar["Sources | None"] = ContextVar("watcher", default=None)


class Sources:
    """The modules that were loaded, and the files that Python opened only to read them.

    Attributes:
        stamps: Each one's size and time when it was first seen, or "" if it was looked for in vain.
    """

    def __init__(self) -> None:
        self.stamps: dict[str, str] = {}
        self._seen: set[str] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        _install_hook()
        token = _watcher.set(self)
        try:
            yield
        finally:
            _watcher.reset(token)
        for module in list(sys.modules.values()):
            if isinstance(path := getattr(module, "__dict__", {}).get("__file__"), str):
                self.note(path, written=False)

    def note(self, name: str, written: bool) -> None:
        if name in self._seen and not written:
            return
        self._seen.add(name)
        path = Path(name).absolute()
        if written:
            self._seen.add(str(path))
            self.stamps.pop(str(path), None)
        elif path.suffix != ".pyc" and not any(map(path.is_relative_to, _NOT_THE_USERS)):
            self.stamps.setdefault(str(path), _stamp(path))


def unchanged(stamps: Mapping[str, str]) -> bool:
    return all(_stamp(Path(path)) == stamp for path, stamp in stamps.items())


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return "folder" if path.is_dir() else f"{status.st_size} {status.st_mtime_ns}"


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (sources := _watcher.get()) and not isinstance(arguments[0], int):
            path, _, flags = arguments
            sources.note(os.fsdecode(path), written=bool(flags & (os.O_WRONLY | os.O_RDWR)))

    sys.addaudithook(hook)
