"""A Kaldi data folder: `wav.scp` and `text`, and optionally `segments` and `utt2spk`."""

from pathlib import Path

from csasr.data.entries import AudioSource, Command, Entry, Listing, Problem
from csasr.data.formats.fields import (
    find_audio_root,
    parse_channel,
    parse_end,
    parse_path,
    parse_seconds,
)
from csasr.files import read_lines


class _Table:
    """The lines of a Kaldi table: a key, white space, and the rest. A key's first line is used."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values: dict[str, str] = {}
        self.lines: dict[str, int] = {}
        self.repeats: dict[str, list[Problem]] = {}
        for number, line in enumerate(read_lines(path), 1):
            if not line.strip():
                continue
            key, *rest = line.split(maxsplit=1)
            if key in self.values:
                detail = f"{path}:{number}: repeats the id of line {self.lines[key]}."
                self.repeats.setdefault(key, []).append(Problem(key, "duplicate id", detail))
            else:
                self.values[key], self.lines[key] = "".join(rest).strip(), number

    def place(self, key: str) -> str:
        return f"{self.path}:{self.lines[key]}"


def read_kaldi_folder(folder: Path, needs_text: bool = True) -> Listing:
    scp, texts = _Table(folder / "wav.scp"), _Table(folder / "text") if needs_text else None
    segments, speakers = (
        _Table(folder / name) if (folder / name).exists() else None
        for name in ("segments", "utt2spk")
    )
    tables = [table for table in (speakers, scp, segments, texts) if table]
    listing = Listing([table.path for table in tables])
    # An id that is repeated in several tables is lost only once.
    repeats = {key: cases for table in tables for key, cases in table.repeats.items()}
    listing.problems += [case for cases in repeats.values() for case in cases]
    root = find_audio_root(scp.path, scp.values.values())
    spans = segments or scp

    def drop(utterance: str, cause: str, detail: str) -> None:
        listing.problems.append(Problem(utterance, cause, detail))

    transcripts = texts.values if texts else dict.fromkeys(spans.values, "")
    for utterance, text in transcripts.items():
        if texts and utterance not in spans.values:
            drop(utterance, "missing audio", f"{texts.place(utterance)}: not in {spans.path.name}.")
            continue
        speaker = speakers.values.get(utterance) if speakers else None
        try:
            recording, start, end, channel = (
                _segment(segments.values[utterance]) if segments else (utterance, 0.0, None, None)
            )
            if not scp.values.get(recording):
                detail = f"{spans.place(utterance)}: wav.scp has no audio for '{recording}'."
                drop(utterance, "missing audio", detail)
                continue
            audio = _audio(scp.values[recording], root)
        except ValueError as error:
            drop(utterance, "malformed line", f"{spans.place(utterance)}: {error}.")
            continue
        # Kaldi's way to say that the speaker is unknown is to repeat the utterance's id.
        speaker = speaker if speaker and speaker != utterance else None
        text = " ".join(text.split())
        listing.entries.append(
            Entry(utterance, text, audio, recording, speaker, channel, start, end)
        )
    for utterance in spans.values:
        if utterance not in transcripts:
            drop(utterance, "missing transcript", f"{spans.place(utterance)}: not in text.")
    return listing


def _segment(value: str) -> tuple[str, float, float | None, int | None]:
    fields = value.split()
    if len(fields) not in (3, 4):
        raise ValueError("expected an utterance, a recording, a start, an end and maybe a channel")
    recording, start, end, *channel = fields
    return recording, parse_seconds(start), parse_end(end), parse_channel("".join(channel))


def _audio(value: str, root: Path) -> AudioSource:
    return Command(value[:-1].strip()) if value.endswith("|") else root / parse_path(value)
