"""Read a prepared folder as Lhotse cuts."""

import gzip
import io
import json
import wave
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from lhotse import CutSet, MonoCut
from lhotse.cut.set import deserialize_cut

from csasr.audio.reading import Samples
from csasr.data.report import FORMAT_VERSION
from csasr.data.store import REPORT_FILE, manifest_path
from csasr.errors import CsasrError
from csasr.files import read_text


def set_names(folder: Path) -> list[str]:
    """Return the names of the sets in a prepared folder."""
    path = folder / REPORT_FILE
    if not path.is_file():
        raise CsasrError(f"{folder} holds no prepared cuts. Make them with `csasr prepare`.")
    try:
        report = json.loads(read_text(path))
        if report["format_version"] == FORMAT_VERSION:
            return list(report["sets"])
    except (ValueError, KeyError, TypeError):
        pass
    raise CsasrError(f"{path} is damaged or from another version. Run `csasr prepare` again.")


def read_cuts(folder: Path, name: str) -> CutSet:
    """Return a set's cuts, each mono with one supervision, wherever the folder has been moved."""
    return CutSet.from_cuts(list(stream_cuts(folder, name)))


def stream_cuts(folder: Path, name: str) -> Iterator[MonoCut]:
    """Yield `read_cuts` one at a time, for a set too large to hold."""
    return map(deserialize_cut, read_records(folder, name))


def read_texts(folder: Path, name: str) -> Iterator[str]:
    return (cut["supervisions"][0]["text"] for cut in read_records(folder, name))


def read_records(folder: Path, name: str) -> Iterator[dict[str, Any]]:
    """Yield a set's cuts as plain JSON, ten times as quickly as Lhotse's objects."""
    names = set_names(folder)
    if name not in names:
        raise CsasrError(f"{folder} has no set '{name}'. Its sets are: {', '.join(names)}.")
    path, root = manifest_path(folder, name), str(folder.resolve())
    try:
        with io.BufferedReader(gzip.GzipFile(path), 1 << 20) as file:
            for cut in map(orjson.loads, file):
                source = cut["recording"]["sources"][0]
                source["type"] = "file"  # Lhotse would run a stranger's "command".
                source["source"] = "/".join([root, *source["source"].rsplit("/", 3)[-3:]])
                yield cut
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError) as error:
        raise CsasrError(f"{path} cannot be read: {error}. Run `csasr prepare` again.") from error


def load_samples(cut: MonoCut) -> Samples:
    """Return the samples of a prepared cut: `cut.load_audio()[0]`, several times as quickly."""
    path, offset = cut.recording.sources[0].source, "0"
    if not path.endswith(".wav"):  # It is in a shard.
        path, _, offset = path.rpartition("#")
    try:
        with open(path, "rb") as stream:  # noqa: PTH123 (A Path takes as long as the reading.)
            stream.seek(int(offset))
            file = wave.Wave_read(stream)
            file.setpos(round(cut.start * file.getframerate()))
            wanted = round(cut.duration * file.getframerate())
            held = min(wanted, file.getnframes() - file.tell())
            if len(pcm := file.readframes(wanted)) < 2 * held:
                raise EOFError
    except (OSError, EOFError, ValueError, wave.Error) as error:
        raise CsasrError(f"{path} ({cut.id}) cannot be read. Run `csasr prepare` again.") from error
    return np.frombuffer(pcm, dtype=np.int16) / np.float32(32768)
