"""Reading users' text files, and writing outputs that are whole or absent."""

import errno
import glob
import logging
import os
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from csasr.errors import CsasrError, InterruptionError

logger = logging.getLogger(__name__)

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FULL_BYTES = 1 << 16


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text, without byte-order marks and with `\\n` ending each line."""
    try:
        # Files that were joined have a mark at the start of each part.
        return path.read_text(encoding="utf-8-sig").replace("\n\ufeff", "\n")
    except OSError as error:
        raise CsasrError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CsasrError(f"{path}:{line}: not UTF-8 text. Save the file as UTF-8.") from error


def read_lines(path: Path) -> list[str]:
    """Return a UTF-8 file's lines. Form feeds and Unicode separators do not end a line."""
    text = read_text(path)
    return text.removesuffix("\n").split("\n") if text else []


def as_id(name: str) -> str:
    """Return a file's name or path as an utterance's id, which has no space or slash."""
    return re.sub(r"[\s/\\]+", "_", name)


def size_and_time(path: str) -> tuple[int, int] | None:
    """Return a file's bytes, and when it was last written in nanoseconds. None if there is none."""
    try:
        stat = os.stat(path)  # noqa: PTH116 (A Path would take three times as long.)
    except (OSError, ValueError):
        return None
    return stat.st_size, stat.st_mtime_ns


def crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


@contextmanager
def replacing(path: Path, resume: str | None = None) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` if the block succeeds.

    The caller creates it. It keeps the suffixes of `path`, for writers that go by them. A folder
    replaces all that was at `path`, so check first that a user's folder is ours to replace.
    A second writer of the same path waits for the first. A full disk is always an `OSError`.

    Args:
        resume: A hash of what is being made. Unless the input was at fault, an unfinished folder
            then stays, and is yielded as it is to the next writer that gives the same hash.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial{f'-{resume}' if resume else ''}.{path.name}")
    retired = path.with_name(f".retired.{path.name}")
    with _sole_writer(path):
        _settle(retired, path)
        if resume:
            for other in path.parent.glob(f".partial-{'?' * len(resume)}.{glob.escape(path.name)}"):
                if other != partial:
                    _remove(other)
        else:
            _remove(partial)
        try:
            with _naming_full_disk(path):
                yield partial
                _flush(partial)
                if partial.is_dir() and path.is_dir():
                    path.rename(retired)
                partial.replace(path)
        except BaseException as error:
            bad_input = isinstance(error, CsasrError) and not isinstance(error, InterruptionError)
            if bad_input or not resume:
                _remove(partial)
            raise
        finally:
            _settle(retired, path)


@contextmanager
def keeping_progress(path: Path) -> Iterator[Path]:
    """Yield a hidden folder beside the output `path`, which outlasts a block that does not end."""
    folder = path.resolve().with_name(f".progress.{path.resolve().name}")
    with _sole_writer(folder):
        folder.mkdir(exist_ok=True)
        try:
            yield folder
            shutil.rmtree(folder)
        finally:
            with suppress(OSError):
                folder.rmdir()


def check_replaceable(folder: Path, marker: str) -> None:
    """Refuse an output folder that holds files but not `marker`, the file that shows it is ours."""
    if folder.is_file():
        raise CsasrError(f"{folder} is a file. Name a folder for the output.")
    if folder.is_dir() and any(folder.iterdir()) and not (folder / marker).exists():
        raise CsasrError(f"{folder} holds other files, which would be lost. Name a new folder.")


@contextmanager
def _sole_writer(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # It takes as long to import as a short command to run.

    file = path.with_name(f".{path.name}.lock")
    lock = FileLock(file)
    try:
        held = lock.acquire(timeout=2)
    except Timeout:
        logger.warning("Waiting for another process, which is writing %s", path)
        held = lock.acquire()
    with held:
        try:
            yield
        finally:
            # Safe while it is held: filelock starts again if it has locked a deleted file.
            with suppress(OSError):
                file.unlink()


def _settle(retired: Path, path: Path) -> None:
    """End a swap of folders, wherever a kill left it: put the old one back, or drop it."""
    dropped = path.with_name(f".dropped.{path.name}")
    _remove(dropped)
    if retired.exists():
        retired.rename(dropped if path.exists() else path)
        _remove(dropped)


@contextmanager
def _naming_full_disk(path: Path) -> Iterator[None]:
    """Python names no file. safetensors and libsndfile raise errors of their own, or assert."""
    try:
        yield
    except CsasrError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename and ".partial" not in str(error.filename):
            raise
        named = [code for code in DISK_FULL if os.strerror(code) in str(error)]
        if not named and shutil.disk_usage(path.parent).free > _FULL_BYTES:
            raise
        code = named[0] if named else errno.ENOSPC
        raise OSError(code, os.strerror(code), str(path)) from error


def _flush(path: Path) -> None:
    """Put a file, or those at the top of a folder, on the disk before its name says it is there."""
    for file in path.iterdir() if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as stream:
                os.fsync(stream)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
