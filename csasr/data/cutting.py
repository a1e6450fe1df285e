"""Write a corpus's cuts in batches, on any workers, going on from where an earlier run stopped."""

import hashlib
import json
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from csasr.cluster.sharing import require_shared
from csasr.cluster.workers import Workers
from csasr.data.config import PrepareConfig
from csasr.data.entries import AudioSource, Entry, Listing, Member, Problem
from csasr.data.segments import cut_segments
from csasr.data.store import Clip, write_samples

PROGRESS_FOLDER = ".progress"  # A record of each finished batch, while the cuts are being made.
_CUTS_IN_A_BATCH = 200
_WAV_HEADER = 44


@dataclass(frozen=True, slots=True)
class _Written:
    num_samples: int
    channel: int
    overrun: float


_Outcomes = list[_Written | Problem]
_RECORD = TypeAdapter(_Outcomes)


@dataclass(frozen=True)
class _Batch:
    """Whole recordings. Each entry has its file's number beforehand, whoever comes to write it."""

    recordings: list[list[tuple[Entry, int]]]
    files: list[Path]  # Those of the recordings that the user can see.
    folder: Path
    config: PrepareConfig

    @property
    def entries(self) -> list[tuple[Entry, int]]:
        return [pair for recording in self.recordings for pair in recording]


def cutting_key(listings: Mapping[str, Listing], config: PrepareConfig) -> str:
    """Hash all that decides the cuts. Audio files count by their size and time."""
    digest = hashlib.sha256(repr(config).encode())
    for name, listing in listings.items():
        digest.update(repr(name).encode())
        for audio, entries in groupby(listing.entries, key=lambda entry: entry.audio):
            digest.update(repr([*entries]).encode())
            for stat in map(Path.stat, _files([audio])):
                digest.update(repr((stat.st_size, stat.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def write_clips(
    entries: Sequence[Entry],
    folder: Path,
    numbers: Iterator[int],
    config: PrepareConfig,
    workers: Workers,
) -> Iterator[tuple[Clip, float] | Problem]:
    """Yield each entry's clip and its `Segment.overrun`, or its problem, a recording at a time."""
    (folder / PROGRESS_FOLDER).mkdir(exist_ok=True)
    groups = ([[(entries[i], next(numbers)) for i in own] for own in g] for g in _groups(entries))
    sent: deque[_Batch] = deque()

    def batches() -> Iterator[_Batch]:
        for group in groups:
            sent.append(_Batch(group, _files(own[0][0].audio for own in group), folder, config))
            yield sent[-1]

    for outcomes in workers.map(_write_batch, batches()):
        for (entry, number), own in zip(sent.popleft().entries, outcomes, strict=True):
            if isinstance(own, Problem):
                yield own
            else:
                clip = Clip(entry, number, own.num_samples, own.channel, config.sample_rate)
                yield clip, own.overrun


def _files(sources: Iterable[AudioSource]) -> list[Path]:
    files = (source.archive if isinstance(source, Member) else source for source in sources)
    paths = (file for file in files if isinstance(file, Path))
    return [path for path in paths if os.path.exists(path)]  # noqa: PTH110 (It never raises.)


def _groups(entries: Iterable[Entry]) -> Iterator[list[list[int]]]:
    """Yield the entries' indices for each batch, by recording."""
    recordings: dict[str, list[int]] = defaultdict(list)
    for index, entry in enumerate(entries):
        recordings[repr(entry.audio)].append(index)
    group, size = [], 0
    for recording in recordings.values():
        group.append(recording)
        size += len(recording)
        if size >= _CUTS_IN_A_BATCH:
            yield group
            group, size = [], 0
    if group:
        yield group


def _write_batch(batch: _Batch) -> _Outcomes:
    record = batch.folder / PROGRESS_FOLDER / f"{batch.entries[0][1]}.json"
    require_shared(record.parent, *batch.files)
    with suppress(FileNotFoundError, ValidationError):
        outcomes = _RECORD.validate_json(record.read_bytes())
        if all(map(partial(_still_holds, batch.folder), batch.entries, outcomes)):
            return outcomes
    outcomes = []
    for recording in batch.recordings:
        results = cut_segments([entry for entry, _ in recording], batch.config)
        for (entry, number), result in zip(recording, results, strict=True):
            if isinstance(result, Problem):
                outcomes.append(result)
                continue
            clip = Clip(entry, number, len(result.samples), result.channel)
            write_samples(clip.path(batch.folder), result.samples, batch.config.sample_rate)
            outcomes.append(_Written(clip.num_samples, clip.channel, result.overrun))
    record.write_text(json.dumps(list(map(asdict, outcomes))))
    return outcomes


def _still_holds(folder: Path, numbered: tuple[Entry, int], outcome: _Written | Problem) -> bool:
    if isinstance(outcome, Problem):
        return isinstance(numbered[0].audio, Path)  # A command or a download may work this time.
    clip = Clip(*numbered, outcome.num_samples, outcome.channel)
    return clip.path(folder).stat().st_size == _WAV_HEADER + 2 * clip.num_samples
