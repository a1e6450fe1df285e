"""Read a prepared folder as Lhotse cuts."""

import json
import wave
from pathlib import Path

import numpy as np
from lhotse import CutSet, MonoCut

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
    names = set_names(folder)
    if name not in names:
        raise CsasrError(f"{folder} has no set '{name}'. Its sets are: {', '.join(names)}.")
    path = manifest_path(folder, name).resolve()
    try:
        cuts = CutSet.from_cuts(list(CutSet.from_jsonl_lazy(path)))
    except (OSError, EOFError, ValueError) as error:
        raise CsasrError(f"{path} cannot be read: {error}. Run `csasr prepare` again.") from error
    for cut in cuts:
        source = cut.recording.sources[0]
        source.source = "/".join([str(path.parent), *source.source.split("/")[-3:]])
    return cuts


def load_samples(cut: MonoCut) -> Samples:
    """Return the samples of a prepared cut: `cut.load_audio()[0]`, several times as quickly."""
    path = cut.recording.sources[0].source
    try:
        with wave.open(path, "rb") as file:
            file.setpos(round(cut.start * file.getframerate()))
            pcm = file.readframes(round(cut.duration * file.getframerate()))
    except (OSError, EOFError, wave.Error) as error:
        raise CsasrError(f"{path} ({cut.id}) cannot be read. Run `csasr prepare` again.") from error
    return np.frombuffer(pcm, dtype=np.int16) / np.float32(32768)
