"""Download an archive, going on from where an earlier try stopped, and unpack it safely."""

import gzip
import logging
import tarfile
import time
import zlib
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tqdm import tqdm

from csasr.errors import CsasrError
from csasr.files import DISK_FULL, replacing

logger = logging.getLogger(__name__)

# Seconds before each new try. A try that gets further starts the list again.
WAITS = (1, 5, 20, 60)
_TIMEOUT, _BLOCK = 60, 1 << 20
# Speech packs to about half of its size. An archive may grow this many times, and by these bytes.
_MAX_GROWTH, _MAX_EXTRA = 20, 1 << 26


def download(url: str, path: Path) -> None:
    """Leave the whole file at `path`. Until then, what has come is in `<path>.part`."""
    part = path.with_name(f"{path.name}.part")
    part.parent.mkdir(parents=True, exist_ok=True)
    part.touch()
    waits, furthest = iter(WAITS), part.stat().st_size
    while not path.exists():
        try:
            _fetch_rest(url, part)
            part.replace(path)
        except (OSError, HTTPException) as error:
            if isinstance(error, OSError) and error.errno in DISK_FULL:
                raise
            if part.stat().st_size > furthest:
                waits, furthest = iter(WAITS), part.stat().st_size
            refused = isinstance(error, HTTPError) and error.code < 500
            if refused or (wait := next(waits, None)) is None:
                raise CsasrError(
                    f"{url}: {error}. Run again to go on, or put the archive in {path.parent}."
                ) from error
            logger.warning("%s: %s. Trying again in %d s.", url, error, wait)
            time.sleep(wait)


def _fetch_rest(url: str, part: Path) -> None:
    have = part.stat().st_size
    try:
        response = urlopen(Request(url, headers={"Range": f"bytes={have}-"}), timeout=_TIMEOUT)
    except HTTPError as error:
        if have and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # Nothing is left to send. `unpack` checks that the archive is whole.
        raise
    if response.status != HTTPStatus.PARTIAL_CONTENT:
        have = 0
    total = None if response.length is None else have + response.length
    progress = tqdm(desc=part.stem, total=total, initial=have, unit="B", unit_scale=True)
    with response, progress, part.open("ab" if have else "wb") as file:
        while block := response.read1(_BLOCK):
            progress.update(file.write(block))
        if response.length:
            raise IncompleteRead(b"", response.length)


def unpack(archive: Path, folder: Path) -> None:
    """Make `folder` hold a .tar.gz file's plain files, whole or not at all."""
    try:
        with replacing(folder) as new, gzip.open(archive) as stream:
            new.mkdir()
            with tarfile.open(fileobj=stream, mode="r|") as tar:
                tar.extractall(new, _checked(tar, archive), filter="data")
            while stream.read(_BLOCK):  # gzip compares its checksum only at the very end.
                pass
    except tarfile.FilterError as error:
        raise CsasrError(f"{archive} is not safe to unpack: {error}.") from error
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CsasrError(f"{archive} is damaged: {error}. Delete it, and get it again.") from error


def _checked(tar: tarfile.TarFile, archive: Path) -> Iterator[tarfile.TarInfo]:
    room = _MAX_GROWTH * archive.stat().st_size + _MAX_EXTRA
    for member in tar:
        if not (member.isfile() or member.isdir()):
            raise tarfile.FilterError(f"'{member.name}' is a link or a device")
        if (room := room - member.size - tarfile.BLOCKSIZE) < 0:
            raise tarfile.FilterError(f"it would grow over {_MAX_GROWTH} times")
        yield member
