"""Write a prepared folder: a Lhotse manifest for each set, and a 16-bit WAV file for each cut.

The manifests are written as plain JSON. Importing Lhotse and copying its objects would take as
long as all the rest of preparing a few hours of audio.
"""

import gzip
import json
import wave
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from csasr.audio.reading import SAMPLE_RATE, Samples, to_pcm16
from csasr.data.entries import Entry
from csasr.data.report import SetSummary

AUDIO_FOLDER = "audio"
REPORT_FILE = "report.json"

_CLIPS_IN_A_FOLDER = 1000
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Clip(NamedTuple):
    """An utterance whose audio is stored. Files go by number, as an id may be no file name."""

    entry: Entry
    number: int
    num_samples: int
    channel: int
    rate: int = SAMPLE_RATE

    @property
    def seconds(self) -> float:
        return self.num_samples / self.rate

    @property
    def file(self) -> str:
        return f"{AUDIO_FOLDER}/{self.number // _CLIPS_IN_A_FOLDER}/{self.number}.wav"

    def path(self, folder: Path) -> Path:
        return folder / self.file


def manifest_path(folder: Path, name: str) -> Path:
    return folder / f"cuts_{name}.jsonl.gz"


def write_samples(path: Path, samples: Samples, rate: int = SAMPLE_RATE) -> None:
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as stream, wave.open(stream, "wb") as file:
        file.setparams((1, 2, rate, len(samples), "NONE", ""))
        file.writeframes(to_pcm16(samples).tobytes())


def write_cuts(path: Path, clips: Iterable[Clip], folder: Path) -> SetSummary:
    """Write a manifest with absolute paths into `folder`, so that Lhotse alone can use it too."""
    count, seconds, speakers = 0, 0.0, set()
    with gzip.open(path, "wt", compresslevel=3, encoding="utf-8") as file:
        for clip in clips:
            file.write(_encode(_mono_cut(clip, folder)) + "\n")
            count, seconds = count + 1, seconds + clip.seconds
            speakers.add(clip.entry.speaker)
    return SetSummary(count, seconds, len(speakers - {None}))


def _mono_cut(clip: Clip, folder: Path) -> dict[str, Any]:
    entry, duration = clip.entry, clip.seconds
    whole = {"id": entry.id, "start": 0, "duration": duration, "channel": 0}
    origin = {"recording": entry.recording, "channel": clip.channel, "start": entry.start}
    words = {"words": entry.words} if entry.words else {}
    supervision = whole | {
        "recording_id": entry.id,
        "text": entry.text,
        "speaker": entry.speaker,
        "custom": {"origin": origin, **words, **(entry.conditions or {})},
    }
    recording = {
        "id": entry.id,
        "sources": [{"type": "file", "channels": [0], "source": f"{folder}/{clip.file}"}],
        "sampling_rate": clip.rate,
        "num_samples": clip.num_samples,
        "duration": duration,
    }
    return whole | {"supervisions": [supervision], "recording": recording, "type": "MonoCut"}
