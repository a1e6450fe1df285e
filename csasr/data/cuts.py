"""The prepared folder: a Lhotse manifest for each set, and a 16-bit WAV file for each cut."""

import json
import wave
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from lhotse import AudioSource, CutSet, MonoCut, Recording, SupervisionSegment

from csasr.audio.reading import SAMPLE_RATE, Samples, to_pcm16
from csasr.data.entries import Entry
from csasr.data.report import FORMAT_VERSION
from csasr.errors import CsasrError
from csasr.files import read_text

AUDIO_FOLDER = "audio"
REPORT_FILE = "report.json"

_CLIPS_IN_A_FOLDER = 1000


@dataclass(frozen=True, slots=True)
class Clip:
    """An utterance whose audio is stored. Files go by number, as an id may be no file name."""

    entry: Entry
    number: int
    num_samples: int
    channel: int

    def path(self, folder: Path) -> Path:
        return folder / f"{AUDIO_FOLDER}/{self.number // _CLIPS_IN_A_FOLDER}/{self.number}.wav"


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
            file.setpos(round(cut.start * SAMPLE_RATE))
            pcm = file.readframes(round(cut.duration * SAMPLE_RATE))
    except (OSError, EOFError, wave.Error) as error:
        raise CsasrError(f"{path} ({cut.id}) cannot be read. Run `csasr prepare` again.") from error
    return np.frombuffer(pcm, dtype=np.int16) / np.float32(32768)


def manifest_path(folder: Path, name: str) -> Path:
    return folder / f"cuts_{name}.jsonl.gz"


def write_samples(path: Path, samples: Samples) -> None:
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True)
    with path.open("wb") as stream, wave.open(stream, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes(to_pcm16(samples).tobytes())


def write_cuts(path: Path, clips: Iterable[Clip], folder: Path) -> None:
    """Write a manifest with absolute paths into `folder`, so that Lhotse alone can use it too."""
    with CutSet.open_writer(path) as writer:
        for clip in clips:
            writer.write(_to_cut(clip, folder))


def _to_cut(clip: Clip, folder: Path) -> MonoCut:
    entry, duration = clip.entry, clip.num_samples / SAMPLE_RATE
    source = AudioSource(type="file", channels=[0], source=str(clip.path(folder)))
    origin = {"recording": entry.recording, "channel": clip.channel, "start": entry.start}
    supervision = SupervisionSegment(
        id=entry.id,
        recording_id=entry.id,
        start=0,
        duration=duration,
        text=entry.text,
        speaker=entry.speaker,
        custom={"origin": origin} | ({"words": entry.words} if entry.words else {}),
    )
    return MonoCut(
        id=entry.id,
        start=0,
        duration=duration,
        channel=0,
        supervisions=[supervision],
        recording=Recording(entry.id, [source], SAMPLE_RATE, clip.num_samples, duration),
    )
