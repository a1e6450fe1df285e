"""The transcripts of whole calls: a corpus's rows, or a text file beside each recording."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from csasr.audio.folders import AUDIO_SUFFIXES, find_recordings
from csasr.data.entries import Problem
from csasr.data.sources import find_sets, read_source
from csasr.errors import CsasrError
from csasr.files import read_lines

_TIME = r"[\[(]?(?:\d+:)+\d\d(?:[.,]\d+)?[\])]?"
_SPEAKER = r"(?P<speaker>[^\s\d:]{1,20}?(?: ?\d{1,4}| [A-Z])?)"
_OPENING = re.compile(rf"\s*(?:{_TIME}[\s–>-]*){{0,2}}(?:{_SPEAKER} ?(?:{_TIME})?:(?:\s|$))?")


class Line(NamedTuple):
    text: str
    speaker: str | None = None
    channel: int | None = None


def read_transcripts(source: Path) -> tuple[dict[Path, list[Line]], list[Problem]]:
    """Return each recording's lines in the order in which they were said, and what is unusable."""
    files = source.rglob("*") if source.is_dir() else [source]
    audio_files = (path for path in files if path.suffix.lower() in AUDIO_SUFFIXES)
    if not any(path == source or path.with_suffix(".txt").exists() for path in audio_files):
        return _from_corpus(source)
    calls, problems = {}, []
    for audio in (Path(recording.path) for recording in find_recordings([str(source)], ".txt")):
        try:
            calls[audio] = list(_lines(audio.with_suffix(".txt")))
        except CsasrError as error:
            problems.append(Problem(audio.name, "no transcript", str(error)))
    return calls, problems


def _from_corpus(source: Path) -> tuple[dict[Path, list[Line]], list[Problem]]:
    """Times only put the rows in order, so they may be rough."""
    timed, problems = defaultdict(list), []
    for listing in map(read_source, find_sets(source).values()):
        problems += listing.problems
        for entry in listing.entries:
            if isinstance(entry.audio, Path):
                line = Line(entry.text, entry.speaker, entry.channel)
                timed[entry.audio].append((entry.start, line))
            else:
                detail = f"{entry.audio}: save the audio as a file."
                problems.append(Problem(entry.id, "command or URL not allowed", detail))
    ordered = ((audio, sorted(rows, key=lambda row: row[0])) for audio, rows in timed.items())
    return {audio: [line for _, line in rows] for audio, rows in ordered}, problems


def _lines(path: Path) -> Iterator[Line]:
    """A line may open with times and `Agent:`. Without a name, the speaker goes on."""
    speaker = None
    for line in read_lines(path):
        opening = _OPENING.match(line)
        assert opening
        speaker = opening["speaker"] or speaker
        yield Line(line[opening.end() :], speaker)
