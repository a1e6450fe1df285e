"""What a WAV header says of its length, against what the file holds.

Decoders believe a length that is too short, and pass over one that is too long, both in silence.
"""

import os
import re
import struct
from typing import BinaryIO, NamedTuple

_CHUNK = struct.Struct("<4sI")
_CHUNK_NAME = re.compile(rb"(?!RIFF)[\w ]{4}")
_TAGS = b"ID3", b"TAG", b"APETAGEX", b"<?xml"
_MOST_CHUNKS = 100
# In place of a length, writers to a pipe put about the largest signed or unsigned one.
_PLACEHOLDER_SLACK = 1 << 20
# Fewer bytes after the samples are padding.
_LEAST_TAIL = 512


class WavLength(NamedTuple):
    """Bytes of samples. `stated` is None in a header that was never filled in."""

    stated: int | None
    present: int


def wav_length(file: BinaryIO) -> WavLength | None:
    """Return None for a file that is no RIFF WAV with a `data` chunk."""
    size = file.seek(0, os.SEEK_END)
    name, riff_size = _chunk_at(file, 0)
    if name != b"RIFF" or file.read(4) != b"WAVE":
        return None
    start = file.tell()
    for _ in range(_MOST_CHUNKS):
        name, stated = _chunk_at(file, start)
        start += _CHUNK.size
        if name == b"data":
            break
        start += stated + stated % 2
    else:
        return None
    rest, end = size - start, start + stated + stated % 2
    if stated > rest:
        is_placeholder = -stated % 2**31 <= _PLACEHOLDER_SLACK
        return WavLength(None if is_placeholder else stated, rest)
    is_finished = riff_size + _CHUNK.size == size or size - end < _LEAST_TAIL
    if (stated and is_finished) or _is_metadata(file, end, size):
        return WavLength(stated, stated)
    return WavLength(stated or None, rest)


def _is_metadata(file: BinaryIO, place: int, size: int) -> bool:
    name, length = _chunk_at(file, place)
    file.seek(place)
    is_chunk = _CHUNK_NAME.fullmatch(name) and place + _CHUNK.size + length <= size
    return bool(is_chunk) or file.read(8).startswith(_TAGS)


def _chunk_at(file: BinaryIO, place: int) -> tuple[bytes, int]:
    file.seek(place)
    return _CHUNK.unpack(file.read(_CHUNK.size).ljust(_CHUNK.size, b"\0"))
