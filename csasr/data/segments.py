"""Fetch a recording, and cut the utterances that a corpus lists out of it."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO
from urllib.request import urlopen

import numpy as np

from csasr.audio.reading import AudioError, Samples, distinct_channels, read_audio
from csasr.audio.wav_header import wav_length
from csasr.data.config import PrepareConfig
from csasr.data.entries import AudioSource, Command, Entry, Member, Problem, Url

# A channel that stays under this level, -60 dB, holds no speech.
_SILENCE = 1e-3
# Seconds of overrun that come from rounded times, and are not worth a report.
_ROUNDING = 0.011
_LOST_SECONDS = 0.1  # A file that was cut short by less still has its last word.
_URL_TIMEOUT = 60


@dataclass(frozen=True)
class Segment:
    """An utterance's mono samples, and the seconds by which its listed end was too late."""

    entry: Entry
    samples: Samples
    channel: int
    overrun: float


def cut_segments(entries: Sequence[Entry], config: PrepareConfig) -> Iterator[Segment | Problem]:
    """Decode the one recording that all `entries` are in, and yield a result for each."""
    try:
        audio = _fetch(entries[0].audio, config)
    except AudioError as error:
        yield from (Problem(entry.id, error.cause, str(error)) for entry in entries)
        return
    distinct = distinct_channels(audio)
    for entry in entries:
        try:
            yield _cut(entry, audio, distinct, config)
        except AudioError as error:
            yield Problem(entry.id, error.cause, str(error))


def _cut(entry: Entry, audio: Samples, distinct: list[int], config: PrepareConfig) -> Segment:
    rate = config.sample_rate
    length = audio.shape[1] / rate
    start, end = entry.start, length if entry.end is None else entry.end
    span = f"{start:g} to {end:g} s"
    if length == 0:
        raise AudioError(entry.audio, "empty audio", "it has no samples.")
    if start >= length or end > length + config.max_overrun:
        detail = f"{span}, but the recording has {length:g} s. Check the times, or max_overrun."
        raise AudioError(entry.audio, "past the recording's end", detail)
    if not 0 <= start < end:
        raise AudioError(entry.audio, "impossible times", f"{span}.")
    window = audio[:, round(start * rate) : round(end * rate)]
    duration = window.shape[1] / rate
    if duration < config.min_duration:
        detail = f"{duration:g} s, and min_duration is {config.min_duration:g}."
        raise AudioError(entry.audio, "too short", detail)
    if duration > config.max_duration:
        detail = f"{duration:g} s. Give start and end times, or raise max_duration."
        raise AudioError(entry.audio, "too long", detail)
    if entry.text and entry.end is None and _lacks_its_end(entry.audio, length):
        detail = "the file is shorter than its header says, so it lacks words. Copy it again."
        raise AudioError(entry.audio, "damaged audio", detail)
    channel = _choose_channel(entry, window, distinct, config.channel)
    if entry.text and not window[channel].any():
        raise AudioError(entry.audio, "silent audio", f"channel {channel} is all zero, {span}.")
    return Segment(entry, window[channel], channel, end - length if end - length > _ROUNDING else 0)


def _lacks_its_end(source: AudioSource, seconds: float) -> bool:
    if not isinstance(source, Path) or not source.is_file():
        return False
    with source.open("rb") as file:
        stated, present = wav_length(file) or (None, 0)
    return stated is not None and seconds * (stated - present) > _LOST_SECONDS * present


def _choose_channel(entry: Entry, window: Samples, distinct: list[int], default: int | None) -> int:
    channel = entry.channel
    if channel is None:
        if len(distinct) == 1:
            return distinct[0]
        sounding = [c for c in distinct if np.abs(window[c]).max() > _SILENCE]
        if len(sounding) <= 1:
            return (sounding or distinct)[0]
        channel = default
    if channel is None:
        raise AudioError(
            entry.audio,
            "no channel given",
            "its channels differ, and are never mixed. Add a 'channel' column, "
            "or choose one for all such files with --channel (the setting 'channel').",
        )
    if channel >= len(window):
        detail = f"channel {channel} of {len(window)}. Channels count from 0."
        raise AudioError(entry.audio, "no such channel", detail)
    return channel


def _fetch(source: AudioSource, config: PrepareConfig) -> Samples:
    if isinstance(source, Path):
        return read_audio(source, config.sample_rate)
    if not (config.allow_commands or isinstance(source, Member)):
        raise AudioError(
            source,
            "command or URL not allowed",
            "if you trust this corpus, pass --allow-commands (the setting 'allow_commands').",
        )
    with NamedTemporaryFile() as file:
        if isinstance(source, Command):
            _run(source, file)
        elif isinstance(source, Member):
            with source.archive.open("rb") as archive:
                archive.seek(source.offset)
                file.write(archive.read(source.size))
        else:
            _download(source, file)
        file.flush()
        try:
            return read_audio(Path(file.name), config.sample_rate)
        except AudioError as error:
            raise AudioError(source, error.cause, "what it gave is not usable audio.") from error


def _run(command: Command, output: IO[bytes]) -> None:
    done = subprocess.run(
        command.line, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
    )
    if done.returncode:
        message = done.stderr.decode(errors="replace").strip()[-200:]
        raise AudioError(command, "command failed", f"status {done.returncode}. {message}")


def _download(url: Url, output: IO[bytes]) -> None:
    try:
        with urlopen(url.address, timeout=_URL_TIMEOUT) as response:
            shutil.copyfileobj(response, output)
    except (OSError, ValueError, HTTPException) as error:
        raise AudioError(url, "download failed", f"{error}.") from error
