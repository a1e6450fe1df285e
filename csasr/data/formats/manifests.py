"""Lhotse manifests: cuts, or supervisions with their recordings.

They are read as plain JSON. Lhotse's loader would stop at the first bad line, and runs any
command that a manifest names.
"""

from collections.abc import Iterable
from pathlib import Path

from csasr.data.entries import AudioSource, Command, Entry, Listing, Member, Problem, Url
from csasr.data.formats.fields import find_audio_root, parse_conditions, parse_path, parse_words
from csasr.data.formats.json_lines import Record, read_records
from csasr.data.spool import Spool
from csasr.errors import CsasrError

_MALFORMED = (AttributeError, KeyError, OverflowError, TypeError, ValueError)


class _UnusableError(Exception):
    """A well-formed supervision that we cannot use. Its arguments are the cause and the detail."""


def read_cut_manifest(path: Path, needs_text: bool = True) -> Listing:
    """List each supervision of each cut. A cut with only one lends it its id."""
    listing = Listing([path])
    root = _find_root(listing, (cut.get("recording") for _, cut in read_records(path, [])))
    add_cuts(listing, read_records(path, listing.problems), root, needs_text)
    return listing


def add_cuts(
    listing: Listing, cuts: Iterable[tuple[str, Record]], root: Path, needs_text: bool
) -> None:
    for place, cut in cuts:
        name, supervisions = str(cut.get("id", place)), cut.get("supervisions")
        if not needs_text and not supervisions:
            whole = {"start": 0, "duration": cut.get("duration"), "channel": cut.get("channel", 0)}
            supervisions = [whole]
        if "tracks" in cut:
            detail = f"{place}: a mixed or padded cut. Give the cuts that it was made from."
            listing.problems.append(Problem(name, "already augmented", detail))
        elif not supervisions or not isinstance(supervisions, list):
            listing.problems.append(
                Problem(name, "missing transcript", f"{place}: no supervision.")
            )
        else:
            for supervision in supervisions:
                if len(supervisions) == 1 and isinstance(supervision, dict):
                    supervision["id"] = name
                recording, offset = cut.get("recording"), cut.get("start", 0)
                _add(listing, place, supervision, recording, offset, root, needs_text)


def read_supervision_manifest(path: Path, needs_text: bool = True) -> Listing:
    """List the supervisions in `path`, whose recordings are in the file of the matching name."""
    beside = path.with_name(path.name.replace("supervisions", "recordings"))
    if beside == path or not beside.is_file():
        raise CsasrError(
            f"{path}: supervisions need their recordings beside them, "
            "as in x_supervisions.jsonl.gz and x_recordings.jsonl.gz."
        )
    listing = Listing([path, beside])
    recordings = Spool(item for _, item in read_records(beside, listing.problems))
    numbers = {str(item.get("id")): number for number, item in enumerate(recordings)}
    root = _find_root(listing, recordings)
    for place, supervision in read_records(path, listing.problems):
        number = numbers.get(str(supervision.get("recording_id")))
        recording = None if number is None else recordings[number]
        _add(listing, place, supervision, recording, 0, root, needs_text)
    return listing


def _find_root(listing: Listing, recordings: Iterable[Record | None]) -> Path:
    paths = (
        str(source.get("source"))
        for recording in recordings
        if isinstance(recording, dict) and isinstance(recording.get("sources"), list)
        for source in recording["sources"]
        if isinstance(source, dict)
    )
    return find_audio_root(listing.manifests[-1], paths, listing.searched)


def _add(
    listing: Listing,
    place: str,
    supervision: Record,
    recording: Record | None,
    offset: float,
    root: Path,
    needs_text: bool,
) -> None:
    name = str(supervision.get("id", place)) if isinstance(supervision, dict) else place
    try:
        supervision = supervision if needs_text else supervision | {"text": ""}
        listing.entries.append(_entry(supervision, recording, offset, root))
    except _UnusableError as error:
        cause, detail = error.args
        listing.problems.append(Problem(name, cause, f"{place}: {detail}"))
    except _MALFORMED as error:
        detail = f"{place}: not as Lhotse writes it ({error!r})."
        listing.problems.append(Problem(name, "malformed line", detail))


def _entry(supervision: Record, recording: Record | None, offset: float, root: Path) -> Entry:
    if recording is None:
        raise _UnusableError("missing audio", "its recording is not in the manifests.")
    if supervision.get("text") is None:
        raise _UnusableError("missing transcript", "the supervision has no text.")
    for transform in recording.get("transforms") or ():
        if transform["name"] != "Resample":
            detail = f"the recording has a {transform['name']} transform. Give the original."
            raise _UnusableError("already augmented", detail)
    audio, channel = _audio(recording, supervision.get("channel", 0), root)
    start = round(float(offset) + float(supervision["start"]), 6)
    speaker, custom = supervision.get("speaker"), supervision.get("custom") or {}
    return Entry(
        id=str(supervision["id"]),
        text=" ".join(supervision["text"].split()),
        audio=audio,
        recording=str(recording["id"]),
        speaker=None if speaker is None else str(speaker),
        channel=channel,
        start=start,
        end=start + float(supervision["duration"]),
        words=parse_words(custom.get("words")),
        conditions=parse_conditions(custom),
    )


def _audio(
    recording: Record, channel: int | list[int], root: Path
) -> tuple[AudioSource, int | None]:
    """Return the source that holds a supervision's channels, and which of its own is meant."""
    channels = channel if isinstance(channel, list) else [channel]
    source = next((s for s in recording["sources"] if {*channels} <= {*s["channels"]}), None)
    if source is None:
        raise _UnusableError("no such channel", f"no one audio file has channel {channel}.")
    position = source["channels"].index(channels[0]) if len(channels) == 1 else None
    match source["type"]:
        case "file":
            return root / parse_path(source["source"]), position
        case "command":
            return Command(str(source["source"])), position
        case "shar" if isinstance(source["source"], Member):
            return source["source"], position
        case "url":
            return Url(str(source["source"])), position
    detail = f"sources of type '{source['type']}' are not read. Use the cuts' save_audios()."
    raise _UnusableError("unreadable audio", detail)
