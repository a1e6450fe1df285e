"""A CSV, TSV or JSON-lines table of `audio` and `text`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from csasr.data.entries import Entry, Listing, Problem, Url
from csasr.data.formats.delimited import read_rows
from csasr.data.formats.fields import (
    find_audio_root,
    parse_channel,
    parse_conditions,
    parse_end,
    parse_path,
    parse_seconds,
    parse_words,
)
from csasr.data.formats.json_lines import Record, read_records
from csasr.errors import CsasrError

# Each column's names in other tools' tables. Of several in one table, the earliest here is used.
_COLUMNS = {
    "audio": "audio audiofilepath audiopath audiofile wav wavpath path filepath filename file",
    "text": "text transcript transcription sentence",
    "id": "id uttid utteranceid",
    "speaker": "speaker speakerid spk spkid clientid",
    "channel": "channel",
    "start": "start starttime begin offset",
    "end": "end endtime stop",
    "duration": "duration",
    "words": "words",
    "snr_db": "snrdb snr",
    "codec": "codec",
}


def read_delimited_table(path: Path, needs_text: bool = True) -> Listing:
    listing = Listing([path])
    rows = read_rows(path, partial(_is_header, needs_text), listing.problems)
    _add_entries(listing, [(place, _by_column(path, cells)) for place, cells in rows], needs_text)
    return listing


def read_json_table(path: Path, needs_text: bool = True) -> Listing:
    listing = Listing([path])
    records = read_records(path, listing.problems)
    _add_entries(
        listing, [(place, _by_column(path, row.items())) for place, row in records], needs_text
    )
    return listing


def _is_header(needs_text: bool, cells: list[str]) -> bool:
    names = {_bare(cell) for cell in cells}
    needed = ["audio", "text"] if needs_text else ["audio"]
    return all(names & set(_COLUMNS[column].split()) for column in needed)


def _bare(name: str) -> str:
    """`Speaker ID` is `speakerid`, and `Start (s)` is `start`."""
    return re.sub(r"\(s(ec|econds)?\)|[\W_]", "", name.lower())


def _by_column(path: Path, cells: Iterable[tuple[str, Any]]) -> Record:
    pairs = list(cells)
    positions = _find_columns(path, tuple(name for name, _ in pairs))
    return {column: pairs[position][1] for column, position in positions.items()}


@lru_cache(maxsize=64)
def _find_columns(path: Path, header: tuple[str, ...]) -> dict[str, int]:
    names = [_bare(name) for name in header]
    positions = {}
    for column, aliases in _COLUMNS.items():
        if name := next((alias for alias in aliases.split() if alias in names), None):
            if names.count(name) > 1:
                raise CsasrError(f"{path}: two columns are called '{name}'. Rename one.")
            positions[column] = names.index(name)
    # Ignoring `start_ms` would pair each line with the whole recording.
    for name, bare in zip(header, names, strict=True):
        if "start" not in positions and bare.startswith(("start", "begin", "offset")):
            raise CsasrError(f"{path}: unknown column '{name}'. Give 'start' and 'end' in seconds.")
    return positions


def _add_entries(listing: Listing, rows: list[tuple[str, Record]], needs_text: bool) -> None:
    path = listing.manifests[0]
    written = dict.fromkeys(_cell(row, "audio") for _, row in rows)
    root = find_audio_root(path, written)
    names = _name_recordings(written)
    for place, row in rows:
        try:
            listing.entries.append(_entry(row if needs_text else row | {"text": ""}, root, names))
        except ValueError as error:
            problem = Problem(_cell(row, "id") or place, "malformed line", f"{place}: {error}.")
            listing.problems.append(problem)
    if {entry.channel for entry in listing.entries} == {1, 2}:
        raise CsasrError(f"{path}: the channels are 1 and 2. Count from 0, or write A and B.")


def _name_recordings(paths: Iterable[str]) -> dict[str, str]:
    """Name each file by its stem, or by its whole path where another file has the same stem."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[Path(path.replace("\\", "/")).stem].append(path)
    return {
        path: re.sub(r"[\s/\\]+", "_", stem if len(group) == 1 else path.lstrip("./"))
        for stem, group in namesakes.items()
        for path in group
    }


def _entry(row: Record, root: Path, names: dict[str, str]) -> Entry:
    audio = _cell(row, "audio")
    if not audio or not isinstance(row["audio"], str):
        raise ValueError("no 'audio' path")
    if row.get("text") is None or isinstance(row["text"], list | dict | bool):
        raise ValueError("no 'text'")
    start = parse_seconds(_cell(row, "start") or "0")
    end = parse_end(_cell(row, "end"))
    if end is not None and "start" in row and not _cell(row, "start"):
        raise ValueError("an 'end' with a blank 'start'")
    if _cell(row, "start") and _cell(row, "duration") and not _cell(row, "end"):
        end = start + parse_seconds(_cell(row, "duration"))
    channel = parse_channel(_cell(row, "channel"))
    default_id = names[audio]
    if channel is not None:
        default_id += f"-{channel}"
    if start or end is not None:
        default_id += f"-{round(start * 1000):08d}"
    source = Url(audio) if audio.startswith(("http://", "https://")) else root / parse_path(audio)
    inside = isinstance(source, Path) and source.is_relative_to(root)
    return Entry(
        id=_cell(row, "id") or default_id,
        text=" ".join(_cell(row, "text").split()),
        audio=source,
        recording=str(source)[len(str(root)) :].lstrip("/") if inside else audio,
        speaker=_cell(row, "speaker") or None,
        channel=channel,
        start=start,
        end=end,
        words=parse_words(row.get("words")),
        conditions=parse_conditions(row),
    )


def _cell(row: Record, column: str) -> str:
    value = row.get(column)
    return "" if value is None else str(value).strip()
