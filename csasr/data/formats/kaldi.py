"""A Kaldi data folder: `wav.scp` and `text`, and optionally `segments` and `utt2spk`."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from csasr.data.entries import AudioSource, Command, Entry, Listing, Problem
from csasr.data.formats.fields import (
    find_audio_root,
    parse_channel,
    parse_end,
    parse_path,
    parse_seconds,
)
from csasr.data.spool import Spool
from csasr.lines import stream_lines


class KaldiTable(Mapping[str, str]):
    """The lines of a Kaldi table: a key, white space, and the rest. A key's first line is used."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.repeats: dict[str, list[Problem]] = {}
        self._lines = Spool(stream_lines(path))
        self._numbers: dict[str, int] = {}
        for number, line in enumerate(self._lines, 1):
            for key in map(sys.intern, line.split(maxsplit=1)[:1]):
                if (first := self._numbers.setdefault(key, number)) != number:
                    detail = f"{path}:{number}: repeats the id of line {first}."
                    self.repeats.setdefault(key, []).append(Problem(key, "duplicate id", detail))

    def __getitem__(self, key: str) -> str:
        return self._lines[self._numbers[key] - 1].strip()[len(key) :].lstrip()

    def __contains__(self, key: object) -> bool:
        return key in self._numbers

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def place(self, key: str) -> str:
        return f"{self.path}:{self._numbers[key]}"


def read_kaldi_folder(folder: Path, needs_text: bool = True) -> Listing:
    scp, texts = KaldiTable(folder / "wav.scp"), KaldiTable(folder / "text") if needs_text else None
    optional = [folder / "segments", folder / "utt2spk"]
    segments, speakers = (KaldiTable(path) if path.exists() else None for path in optional)
    tables = [table for table in (speakers, scp, segments, texts) if table is not None]
    listing = Listing([table.path for table in tables], searched=optional)
    # An id that is repeated in several tables is lost only once.
    repeats = {key: cases for table in tables for key, cases in table.repeats.items()}
    listing.problems += [case for cases in repeats.values() for case in cases]
    root = find_audio_root(scp.path, scp.values(), listing.searched)
    spans = scp if segments is None else segments

    def drop(utterance: str, cause: str, detail: str) -> None:
        listing.problems.append(Problem(utterance, cause, detail))

    transcripts = dict.fromkeys(spans, "") if texts is None else texts
    for utterance, text in transcripts.items():
        if texts and utterance not in spans:
            drop(utterance, "missing audio", f"{texts.place(utterance)}: not in {spans.path.name}.")
            continue
        speaker = speakers.get(utterance) if speakers else None
        try:
            recording, start, end, channel = (
                _segment(segments[utterance]) if segments else (utterance, 0.0, None, None)
            )
            if not (source := scp.get(recording)):
                detail = f"{spans.place(utterance)}: wav.scp has no audio for '{recording}'."
                drop(utterance, "missing audio", detail)
                continue
            audio = _audio(source, root)
        except ValueError as error:
            drop(utterance, "malformed line", f"{spans.place(utterance)}: {error}.")
            continue
        # Kaldi's way to say that the speaker is unknown is to repeat the utterance's id.
        speaker = speaker if speaker and speaker != utterance else None
        text = " ".join(text.split())
        listing.entries.append(
            Entry(utterance, text, audio, recording, speaker, channel, start, end)
        )
    for utterance in spans:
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
