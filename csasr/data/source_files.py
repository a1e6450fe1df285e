"""The files that a corpus is made of. A large one's list is cached, as reading it takes minutes.

The cache holds only names. Callers look at the files themselves to see if those have changed.
"""

import gzip
import hashlib
import json
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path

from csasr.cache import cache_folder, make_room_beside
from csasr.data.entries import Listing
from csasr.data.sources import find_sets, read_source
from csasr.files import replacing, size_and_time

_WORTH_CACHING = 10_000  # Utterances.
_MOST_LISTS = 32
_END = "\0"  # Of each name.


def source_files(source: Path) -> Iterator[str]:
    """Yield the paths of each set's manifests and then of its audio, which may be missing."""
    return chain.from_iterable(map(_files_of_set, find_sets(source).values()))


def _files_of_set(source: Path) -> list[str]:
    # Relative paths in a manifest may start from the working directory.
    key = hashlib.sha256(ascii((source, Path.cwd())).encode()).hexdigest()[:32]
    cached = cache_folder() / "corpora" / f"{key}.gz"
    with suppress(OSError, EOFError, ValueError, zlib.error), gzip.open(cached) as file:
        if all(_state(path) == state for path, state in json.loads(file.readline()).items()):
            return file.read().decode(errors="surrogatepass").split(_END)
    started = time.time_ns()
    listing = read_source(source)
    audio = (own for own, _ in groupby(entry.audio for entry in listing.entries))
    files = [str(path) for path in chain(listing.manifests, audio) if isinstance(path, Path)]
    if len(listing.entries) >= _WORTH_CACHING:
        with suppress(OSError):
            _keep(files, listing, started, cached)
    return files


def _keep(files: list[str], listing: Listing, started: int, cached: Path) -> None:
    states = {path: _state(path) for path in map(str, listing.manifests + listing.searched)}
    if any(state and state[1] >= started for state in states.values()):
        return  # It changed while it was being read.
    with replacing(cached) as new, gzip.open(new, "wb", 1) as file:
        file.write(json.dumps(states).encode() + b"\n")
        file.write(_END.join(files).encode(errors="surrogatepass"))
    make_room_beside(cached, _MOST_LISTS)


def _state(path: str) -> list[int]:
    return list(size_and_time(path) or ())
