"""The recordings among the files and folders that a user names."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from csasr.audio.reading import AudioError, read_blocks
from csasr.errors import CsasrError

logger = logging.getLogger(__name__)

# A file with one of these is meant as audio, so it is an error if it cannot be read.
AUDIO_SUFFIXES = frozenset(
    [".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a", ".aac", ".amr", ".sph", ".aiff", ".wma"]
) | {".raw", ".pcm"}


class Recording(NamedTuple):
    """A file's path as it was given, and a relative name that no other recording has."""

    path: str
    name: Path


def find_recordings(paths: Sequence[str], expected: str | None = None) -> list[Recording]:
    """Return each named file, and the audio in each named folder and below it, once and in order.

    A name is the path within the folder, without its extension. Where those clash, it is as much
    of the whole path as tells the files apart. Skipped files are counted in the log, unless they
    have the `expected` extension.
    """
    names: dict[str, Path] = {}
    for given in paths:
        if not Path(given).is_dir():
            names.setdefault(given, Path(Path(given).name))
        elif found := list(_audio_in(given, expected)):
            names |= {path: Path(path).relative_to(given) for path in found if path not in names}
        else:
            raise CsasrError(f"{given} holds no audio files. Check the path.")
    short = {path: name.parent / name.stem for path, name in names.items()}
    counts = Counter(short.values())
    clashing = {path: Path(os.path.abspath(path)) for path in names if counts[short[path]] > 1}  # noqa: PTH100
    if clashing:
        root = os.path.commonpath([path.parent for path in clashing.values()])
        short |= {path: whole.relative_to(root) for path, whole in clashing.items()}
    return [Recording(*pair) for pair in short.items()]


def _audio_in(top: str, expected: str | None) -> Iterator[str]:
    skipped: list[str] = []
    for folder, folders, files in os.walk(top, onerror=_refuse):
        closed = [name for name in folders if name[0] == "." or Path(folder, name).is_symlink()]
        skipped += closed
        folders[:] = sorted(set(folders).difference(closed))
        for name in sorted(files):
            if name[0] != "." and _is_audio(Path(folder, name)):
                yield os.path.join(folder, name)  # noqa: PTH118  # Path would tidy what was given.
            elif Path(name).suffix != expected:
                skipped.append(name)
    if skipped:
        examples = ", ".join(skipped[:3])
        logger.info("%s: skipped %d hidden, linked or not audio (%s).", top, len(skipped), examples)


def _is_audio(path: Path) -> bool:
    if path.suffix.lower() in AUDIO_SUFFIXES:
        return True
    try:
        return path.is_file() and any(block.size for block in read_blocks(path))
    except AudioError as error:
        return isinstance(error.__cause__, PermissionError)


def _refuse(error: OSError) -> None:
    raise CsasrError(f"{error.filename}: cannot be listed: {error.strerror}") from error
