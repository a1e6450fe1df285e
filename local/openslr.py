"""What the scripts for OpenSLR's corpora share: their options, their archives and their tables."""

import argparse
import json
import logging
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from archives import download, unpack

from csasr.errors import CsasrError
from csasr.files import replacing

Rows = Iterable[dict[str, Any]]

_MIRROR = "https://www.openslr.org/resources"


def main(about: str, number: int, sets: Mapping[str, str], read: Callable[[Path], Rows]) -> None:
    """Write `<set>.jsonl` for each set's archive, with the rows that `read` finds in its folder."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--out", type=Path, required=True, help="for the tables")
    parser.add_argument("--download", type=Path, required=True, help="for archives and audio")
    parser.add_argument("--archives", type=Path, help="a folder of the archives: download nothing")
    parser.add_argument("--mirror", default=_MIRROR, help="default: %(default)s")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    print(about, file=sys.stderr)
    try:
        for name in sets.values() if args.archives else ():
            if not (args.archives / name).is_file():
                raise CsasrError(f"{args.archives} has no {name}. Get it from {_MIRROR}/{number}.")
        for name, archive in sets.items():
            rows = read(_unpacked(archive, f"{args.mirror.rstrip('/')}/{number}", args))
            with replacing(args.out / f"{name}.jsonl") as new, new.open("w", -1, "utf-8") as file:
                for row in rows:
                    print(json.dumps(row, ensure_ascii=False, default=str), file=file)
    except (CsasrError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")


def only_file(folder: Path, name: str) -> Path:
    found = list(folder.rglob(name))
    if len(found) != 1:
        raise CsasrError(
            f"{folder} holds {len(found)} files called {name}. Is it the right corpus?"
        )
    return found[0]


def _unpacked(name: str, url: str, args: argparse.Namespace) -> Path:
    """Return the archive's folder. A downloaded archive may be deleted once that is there."""
    archive = (args.archives or args.download) / name
    folder = args.download.resolve() / name.removesuffix(".tar.gz")
    stamp = folder / ".archive-bytes"
    if not archive.exists():
        if stamp.exists():
            return folder
        download(f"{url}/{name}", archive)
    size = str(archive.stat().st_size)
    if not stamp.exists() or stamp.read_text() != size:
        print(f"Unpacking {archive}", file=sys.stderr)
        unpack(archive, folder)
        stamp.write_text(size)
    return folder
