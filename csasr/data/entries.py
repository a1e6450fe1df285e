"""What a corpus says that it holds, whatever its format, before any audio is read."""

from dataclasses import dataclass, field, fields
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from csasr.data.spool import Spool


@dataclass(frozen=True, slots=True)
class Command:
    """A shell command that writes an audio file to its standard output."""

    line: str

    def __str__(self) -> str:
        return self.line


@dataclass(frozen=True, slots=True)
class Url:
    address: str

    def __str__(self) -> str:
        return self.address


@dataclass(frozen=True, slots=True)
class Member:
    """An audio file in an uncompressed archive, and the bytes that it takes there."""

    archive: Path
    name: str
    offset: int
    size: int

    def __str__(self) -> str:
        return f"{self.archive} ({self.name})"


AudioSource = Path | Command | Url | Member


@dataclass(frozen=True, slots=True)
class Entry:
    """One utterance. Times are seconds of the recording; an `end` of None is its end."""

    id: str
    text: str
    audio: AudioSource
    # A name for the call, which does not change when the corpus is moved.
    recording: str
    speaker: str | None = None
    channel: int | None = None
    start: float = 0.0
    end: float | None = None
    # Each has `word`, and may have `lang`, and `start` and `end` in seconds of the utterance.
    words: list[dict[str, Any]] | None = None
    # `snr_db`, `codec` and `labelled_by`, where the corpus gives them. Only reports read them.
    conditions: dict[str, Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Each is unpickled in a dozen passes, which no worker shares. The default is slow."""
        id, text, audio, *rest = _ENTRY_FIELDS(self)
        return _entry, (id, text, str(audio) if isinstance(audio, Path) else audio, *rest)


_ENTRY_FIELDS = attrgetter(*(own.name for own in fields(Entry)))
_path = lru_cache(maxsize=1)(Path)  # A call's entries come together.


def _entry(id: str, text: str, audio: AudioSource | str, *rest: Any) -> Entry:
    return Entry(id, text, _path(audio) if isinstance(audio, str) else audio, *rest)


@dataclass(frozen=True, slots=True)
class Problem:
    """What is wrong with an utterance. Reports count by `cause`; `detail` says where and why."""

    id: str
    cause: str
    detail: str


@dataclass
class Listing:
    """A source's utterances, those that it describes too badly to use, and the files it is."""

    manifests: list[Path]
    entries: Spool[Entry] = field(default_factory=Spool)
    problems: list[Problem] = field(default_factory=list)
    # Where the reader looked for files. While these and the manifests stay, so do the entries.
    searched: list[Path] = field(default_factory=list)
