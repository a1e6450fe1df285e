"""Tasks carry paths and not audio, so workers must see the user's files."""

import platform
from pathlib import Path

from csasr.errors import InterruptionError


def require_shared(*paths: Path) -> None:
    """Stop on a machine that lacks a file system, where its files would count as missing."""
    for path in paths:
        if not path.exists():
            raise InterruptionError(
                f"{path} is not there on {platform.node()}. "
                "Every worker must see the same files under the same paths."
            )
