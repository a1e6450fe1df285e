"""Where files that can be made again are kept between runs."""

import math
import os
import shutil
import time
from pathlib import Path

_ABANDONED_SECONDS = 3600


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "csasr"


def make_room_beside(newest: Path, most: int, most_bytes: float = math.inf) -> None:
    """Remove the files or folders beside `newest` that were used longest ago, down to the limits.

    A hidden one is still being written, unless it is old.
    """
    count = size = 0
    for path in sorted(newest.parent.iterdir(), key=lambda path: -path.stat().st_mtime):
        if path.name.startswith("."):
            is_spare = time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
        else:
            files = path.iterdir() if path.is_dir() else [path]
            count, size = count + 1, size + sum(file.stat().st_size for file in files)
            is_spare = path != newest and (count > most or size > most_bytes)
        if is_spare and path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif is_spare:
            path.unlink(missing_ok=True)
