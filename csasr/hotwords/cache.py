"""Lists that were read aloud before, found again by all that their readings depend on."""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from csasr.cache import cache_folder, make_room_beside
from csasr.hotwords.phrases import Phrase

MOST_LISTS = 32

_PACKAGE = Path(__file__).parents[1]


def cached_phrases(key: str, read: Callable[[], list[Phrase]]) -> list[Phrase]:
    """Return `read()`, which depends only on `key` and this package, from the cache if it can."""
    code = sorted([*_PACKAGE.glob("hotwords/*.py"), *_PACKAGE.glob("text/*.py")])
    stamps = [path.stat().st_mtime_ns for path in code]
    path = cache_folder() / "hotwords" / hashlib.sha256(f"{stamps}{key}".encode()).hexdigest()[:32]
    stored = TypeAdapter(list[Phrase])
    with suppress(OSError, ValueError, zlib.error):
        phrases = stored.validate_json(zlib.decompress(path.read_bytes()))
        with suppress(OSError):
            os.utime(path)
        return phrases
    phrases = read()
    with suppress(OSError):
        _store(zlib.compress(stored.dump_json(phrases), 1), path)
    return phrases


def _store(contents: bytes, path: Path) -> None:
    """Move a whole file into place, and remove those that were used longest ago."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(prefix=".", dir=path.parent, delete=False) as partial:
        partial.write(contents)
    Path(partial.name).replace(path)
    make_room_beside(path, MOST_LISTS)
