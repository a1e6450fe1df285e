"""Lhotse Shar: `cuts.000000.jsonl.gz` with its audio in `recording.000000.tar`, and so on."""

import re
import tarfile
from collections.abc import Iterator
from pathlib import Path

from csasr.data.entries import Listing, Member, Problem
from csasr.data.formats.json_lines import Record, read_records
from csasr.data.formats.manifests import add_cuts
from csasr.errors import CsasrError

_SHARD = re.compile(r"cuts\.(\d+)\.jsonl(\.gz)?")
_NOT_AUDIO = {"json", "nodata", "nometa"}


def is_shar(folder: Path) -> bool:
    return bool(_shards(folder)) and any(folder.glob("recording.*.tar"))


def read_shar(folder: Path, needs_text: bool = True) -> Listing:
    listing = Listing([], searched=[folder])
    for manifest, archive in _shards(folder):
        listing.manifests += [manifest, archive]
        add_cuts(listing, _with_audio(manifest, archive, listing.problems), folder, needs_text)
    return listing


def _shards(folder: Path) -> list[tuple[Path, Path]]:
    matches = (_SHARD.fullmatch(path.name) for path in sorted(folder.glob("cuts.*")))
    return [(folder / own[0], folder / f"recording.{own[1]}.tar") for own in matches if own]


def _with_audio(
    manifest: Path, archive: Path, problems: list[Problem]
) -> Iterator[tuple[str, Record]]:
    """Yield the cuts, each with its `Member` in place of its empty source."""
    members = _members(archive)
    for place, cut in read_records(manifest, problems):
        name = str(cut.get("id", place))
        match members.get(name), cut.get("recording"):
            case Member() as member, {"sources": [dict() as source]}:
                source["source"] = member
                yield place, cut
            case _:
                problems.append(Problem(name, "missing audio", f"{place}: not in {archive.name}."))


def _members(archive: Path) -> dict[str, Member]:
    """Return the audio by cut. An archive that was cut off gives what it has whole."""
    members = {}
    try:
        with tarfile.open(archive, "r:") as tar:
            size = archive.stat().st_size
            for own in tar:
                name, _, suffix = own.name.rpartition(".")
                if own.offset_data + own.size > size - tarfile.BLOCKSIZE:
                    break
                if own.isfile() and suffix not in _NOT_AUDIO:
                    members[name] = Member(archive, own.name, own.offset_data, own.size)
    except (OSError, tarfile.TarError) as error:
        if not members:
            raise CsasrError(f"{archive} cannot be read: {error}. Copy it again.") from error
    return members
