"""The lines of a text file, gzipped or not, one at a time."""

import gzip
import re
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from csasr.errors import CsasrError

# A transcript of the longest recording has about a million.
MAX_LINE_CHARACTERS = 1 << 26
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def stream_lines(path: Path) -> Iterator[str]:
    """Yield what `read_lines` returns, without holding the file."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = iter(partial(file.readline, MAX_LINE_CHARACTERS), "")
            for number, line in enumerate(lines, 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise CsasrError(f"{path}:{number}: too long. Give each utterance a line.")
                if _UNDECODED.search(line):
                    raise CsasrError(f"{path}:{number}: not UTF-8 text. Save the file as UTF-8.")
                # Files that were joined have a byte-order mark each.
                yield line.removesuffix("\n").removeprefix("\ufeff")
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise CsasrError(f"{path}: cannot be read: {cause}") from error
