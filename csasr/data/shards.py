"""Pack a prepared set into Lhotse Shar shards, for file systems that are slow with small files."""

import gzip
import io
import shutil
import tarfile
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import orjson

from csasr.data.cuts import read_records
from csasr.data.store import AUDIO_FOLDER, manifest_path
from csasr.files import replacing

_CUTS_IN_A_SHARD = 2000


def pack_set(folder: Path, name: str, final_folder: Path) -> None:
    """Move a set's WAV files into `audio/<name>/`, which `CutSet.from_shar` reads.

    The set's own manifest then gives each source as `<archive>#<offset>`, so any cut can still be
    read at once.
    """
    shards = folder / AUDIO_FOLDER / name
    shutil.rmtree(shards, ignore_errors=True)  # From a run that was cut off.
    shards.mkdir()
    numbered = enumerate(read_records(folder, name))
    with replacing(manifest_path(folder, name)) as new, gzip.open(new, "wb", 6) as manifest:
        for shard, pairs in groupby(numbered, lambda pair: pair[0] // _CUTS_IN_A_SHARD):
            archive = shards / f"recording.{shard:06d}.tar"
            index = shards / f"cuts.{shard:06d}.jsonl.gz"
            for cut, offset in _write_shard((cut for _, cut in pairs), archive, index):
                place = f"{final_folder / archive.relative_to(folder)}#{offset}"
                cut["recording"]["sources"][0]["source"] = place
                manifest.write(orjson.dumps(cut) + b"\n")


def _write_shard(
    cuts: Iterable[dict[str, Any]], archive: Path, index: Path
) -> Iterator[tuple[dict[str, Any], int]]:
    """Yield each cut with the offset of its audio."""
    with tarfile.open(archive, "w") as tar, gzip.open(index, "wb", 6) as manifest:
        for cut in cuts:
            source = cut["recording"]["sources"][0]
            wav = Path(source["source"])
            source |= {"type": "shar", "source": ""}
            offset = _add(tar, f"{cut['id']}.wav", wav.read_bytes())
            _add(tar, f"{cut['id']}.json", orjson.dumps(cut["recording"]))
            manifest.write(orjson.dumps(cut) + b"\n")
            wav.unlink()
            yield cut, offset


def _add(tar: tarfile.TarFile, name: str, content: bytes) -> int:
    member = tarfile.TarInfo(name)
    member.size = len(content)
    tar.addfile(member, io.BytesIO(content))
    return tar.offset - len(content) - -len(content) % tarfile.BLOCKSIZE
