"""Reading users' text files, and writing outputs that are whole or absent."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from csasr.errors import CsasrError


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text, without a byte-order mark and with `\\n` ending each line."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CsasrError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CsasrError(f"{path}:{line}: not UTF-8 text. Save the file as UTF-8.") from error


def read_lines(path: Path) -> list[str]:
    """Return a UTF-8 file's lines. Form feeds and Unicode separators do not end a line."""
    text = read_text(path)
    return text.removesuffix("\n").split("\n") if text else []


def crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` if the block succeeds.

    The caller creates it. It keeps the suffixes of `path`, for writers that go by them. A folder
    replaces all that was at `path`, so check first that a user's folder is ours to replace.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial.{path.name}")
    retired = path.with_name(f".retired.{path.name}")
    _remove(partial)
    try:
        yield partial
        if partial.is_dir() and path.is_dir():
            _remove(retired)
            path.rename(retired)
        partial.replace(path)
        _remove(retired)
    finally:
        _remove(partial)


def check_replaceable(folder: Path, marker: str) -> None:
    """Refuse an output folder that holds files but not `marker`, the file that shows it is ours."""
    if folder.is_file():
        raise CsasrError(f"{folder} is a file. Name a folder for the output.")
    if folder.is_dir() and any(folder.iterdir()) and not (folder / marker).exists():
        raise CsasrError(f"{folder} holds other files, which would be lost. Name a new folder.")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
