"""A CSV, TSV, XLSX or JSON-lines table of `audio` and `text`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from csasr.data.entries import Entry, Listing, Problem, Url
from csasr.data.formats.columns import Columns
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
from csasr.data.formats.json_lines import JSON_SUFFIX, Record, read_records
from csasr.data.formats.layout import CallFinder, Layout, read_layout, table_folders
from csasr.data.formats.workbook import read_sheets
from csasr.data.spool import Spool
from csasr.errors import CsasrError
from csasr.files import as_id


def read_table(path: Path, needs_text: bool = True) -> Listing:
    """Read a table, or the tables that a YAML layout file describes."""
    described = path.suffix.lower() in (".yaml", ".yml")
    layout, tables = read_layout(path) if described else (Layout(), [path])
    listing = Listing(list(dict.fromkeys([path, *tables])), searched=[*table_folders(path, layout)])
    find_call = cache(
        lambda: CallFinder(layout.audio_dir or path.absolute().parent, listing.searched)
    )
    rows: Spool[tuple[str, Record]] = Spool()
    written: dict[str, None] = {}

    def drop(place: str, row: Record, error: ValueError) -> None:
        detail = f"{place}: {error}."
        listing.problems.append(Problem(_cell(row, "id") or place, "malformed line", detail))

    for table in tables:
        for place, row in _rows(table, layout, needs_text, listing.problems):
            try:
                if "audio" not in row or layout.audio_dir:
                    call = _cell(row, "audio") or _cell(row, "call")
                    row["audio"] = call and find_call()(call)
                written[_cell(row, "audio")] = None
                rows.append((place, row if needs_text else row | {"text": ""}))
            except ValueError as error:
                drop(place, row, error)
    root = layout.audio_dir or find_audio_root(path, written, listing.searched)
    shared, channels = _shared_stems(written), set()
    for place, row in rows:
        try:
            listing.entries.append(entry := _entry(row, layout, root, shared))
            channels.add(entry.channel)
        except ValueError as error:
            drop(place, row, error)
    if channels - {None} == {1, 2} and not layout.channels:
        raise CsasrError(
            f"{path}: the channels are 1 and 2. Count from 0, write A and B, "
            "or put 'channels: {1: 0, 2: 1}' in a layout file."
        )
    return listing


def _rows(
    path: Path, layout: Layout, needs_text: bool, problems: list[Problem]
) -> Iterator[tuple[str, Record]]:
    columns = Columns(path, layout, needs_text)
    rows: Iterable[tuple[str, str, Iterable[tuple[str, object]]]]
    if path.suffix.lower() == ".xlsx":
        rows = read_sheets(path, columns.is_header, columns.wanted, layout.sheet)
    elif JSON_SUFFIX.search(path.name):
        rows = ((path.stem, place, row.items()) for place, row in read_records(path, problems))
    else:
        delimited = read_rows(path, columns.is_header, problems, columns.wanted)
        rows = ((path.stem, place, cells) for place, cells in delimited)
    above: dict[str, Record] = {}
    for sheet, place, cells in rows:
        row = columns.pick(cells)
        if layout.call_from != "column":
            row.pop("audio", None)
            row["call"] = sheet if layout.call_from == "sheet" else path.stem
        if layout.fill_down:
            named = {column: row[column] for column in ("audio", "call") if _cell(row, column)}
            above[sheet] = named or above.get(sheet, {})
            row |= above[sheet]
        yield place, row


@lru_cache(maxsize=1)
def _stem(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    return name.rpartition(".")[0] or name


def _shared_stems(paths: Iterable[str]) -> set[str]:
    return {stem for stem, count in Counter(map(_stem, paths)).items() if count > 1}


def _entry(row: Record, layout: Layout, root: Path, shared_stems: set[str]) -> Entry:
    audio = _cell(row, "audio")
    if not audio or not isinstance(row["audio"], str):
        raise ValueError("no 'audio' path")
    if row.get("text") is None or isinstance(row["text"], list | dict | bool):
        raise ValueError("no 'text'")
    start, end = _times(row, 0.001 if layout.time_unit == "ms" else 1)
    channel = parse_channel(_cell(row, "channel"), layout.channels)
    name = audio.lstrip("./") if _stem(audio) in shared_stems else _stem(audio)
    default_id = as_id(name)
    if channel is not None:
        default_id += f"-{channel}"
    if start or end is not None:
        default_id += f"-{round(start * 1000):08d}"
    source, recording = _source(root, audio)
    return Entry(
        id="_".join(_cell(row, "id").split()) or default_id,
        text=" ".join(_cell(row, "text").split()),
        audio=source,
        recording=recording,
        speaker=_cell(row, "speaker") or None,
        channel=channel,
        start=start,
        end=end,
        words=parse_words(row.get("words")),
        conditions=parse_conditions(row),
    )


def _times(row: Record, unit: float) -> tuple[float, float | None]:
    start, end, duration = (_cell(row, column) for column in ("start", "end", "duration"))
    first, last = parse_seconds(start or "0", unit), parse_end(end, unit)
    if last is not None and "start" in row and not start:
        raise ValueError("an 'end' with a blank 'start'")
    return first, first + parse_seconds(duration, unit) if start and duration and not end else last


@lru_cache(maxsize=1)
def _source(root: Path, audio: str) -> tuple[Path | Url, str]:
    """Return the audio, and a name for it that does not change when the corpus is moved."""
    if audio.startswith(("http://", "https://")):
        return Url(audio), audio
    path, inside = root / parse_path(audio), f"{root}/"
    return path, str(path).removeprefix(inside) if str(path).startswith(inside) else audio


def _cell(row: Record, column: str) -> str:
    value = row.get(column)
    return "" if value is None else str(value).strip()
