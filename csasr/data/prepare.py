"""A corpus in any of our source formats to a folder of validated 8 kHz cuts."""

import hashlib
import json
import re
import shutil
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, count
from pathlib import Path

from tqdm import tqdm

from csasr.cluster.workers import IN_PROCESS, Workers
from csasr.data.config import PrepareConfig
from csasr.data.cutting import PROGRESS_FOLDER, cutting_key, write_clips
from csasr.data.entries import Entry, Listing, Problem
from csasr.data.report import PrepareReport, SetSummary, describe
from csasr.data.sources import read_source
from csasr.data.split import split
from csasr.data.store import (
    AUDIO_FOLDER,
    REPORT_FILE,
    Clip,
    manifest_path,
    write_cuts,
)
from csasr.errors import CsasrError
from csasr.files import check_replaceable, replacing
from csasr.text.normalise import UNINTELLIGIBLE, normalise, unknown_tags

# Shows that a folder is ours to replace. A user's own folder may well hold a report.json.
_MARKER = ".csasr-cuts"
# Quick talkers reach about half of this.
_MAX_WORDS_A_SECOND = 10


def prepare(
    sources: Mapping[str, Path],
    out: Path,
    config: PrepareConfig,
    needs_text: bool = True,
    workers: Workers = IN_PROCESS,
    finish: Callable[[Path, PrepareReport], None] | None = None,
) -> PrepareReport:
    """Write each named set's cuts, their audio and a report into `out`, whole or not at all.

    Sets "dev" and "test" that are not given are split from "train". A set that has no usable
    utterance is an error. Anything else that is wrong with an utterance is in the report.
    A run that was cut off goes on. `finish` may check or add to the folder before it becomes `out`.
    """
    for name in sources:
        if not re.fullmatch(r"[\w.-]+", name):
            raise CsasrError(f"'{name}' cannot name a set. Use letters, digits, '-' and '_'.")
    listings = {name: read_source(source, needs_text) for name, source in sources.items()}
    _check_output(out, listings)
    report = PrepareReport()
    with replacing(out, resume=cutting_key(listings, config)) as folder:
        folder.mkdir(exist_ok=True)
        numbers = count()
        sets = {}
        for name, listing in listings.items():
            sets[name], dropped = _store(name, listing, folder, numbers, config, report, workers)
            for clip in sets[name] if needs_text else ():
                _check_text(clip.entry, clip.seconds, report)
            if not sets[name]:
                causes = describe("Dropped", dropped) or ["It lists none."]
                raise CsasrError("\n".join([f"{sources[name]}: no usable utterance.", *causes]))
            report.dropped += dropped
        _flag_leaks(sets, report)
        sets = _hold_out(sets, config, report)
        if config.train_hours and "train" in sets:
            sets["train"] = _first_hours(sets["train"], config.train_hours, folder, report)
        if config.conditions:
            from csasr.data.conditions import noisy_sets  # Slow to import.

            sets |= noisy_sets(sets, config.conditions, folder, numbers)
        for name, clips in sets.items():
            write_cuts(manifest_path(folder, name), clips, out.resolve())
            seconds = sum(clip.seconds for clip in clips)
            speakers = {clip.entry.speaker for clip in clips} - {None}
            report.sets[name] = SetSummary(len(clips), seconds, len(speakers))
        text = json.dumps(report.to_json(), indent=2, ensure_ascii=False)
        (folder / REPORT_FILE).write_text(text + "\n", encoding="utf-8")
        (folder / _MARKER).touch()
        if finish:
            finish(folder, report)
        if config.shards and "train" in report.sets:
            from csasr.data.shards import pack_set  # It imports Lhotse.

            pack_set(folder, "train", out.resolve())
        shutil.rmtree(folder / PROGRESS_FOLDER)
    return report


def _check_output(out: Path, listings: Mapping[str, Listing]) -> None:
    check_replaceable(out, _MARKER)
    if not out.is_dir():
        return
    ours = {out / AUDIO_FOLDER, out / REPORT_FILE, *out.glob(manifest_path(out, "*").name)}
    for path in out.iterdir():
        if path not in ours and (path.is_dir() or not path.name.startswith(".")):
            raise CsasrError(f"{path} would be lost. Move it, or name a new folder for the cuts.")
    inside = f"{out.resolve()}/"
    for listing in listings.values():
        audio = {entry.audio.parent for entry in listing.entries if isinstance(entry.audio, Path)}
        for path in [*listing.manifests, *audio]:
            if f"{path.resolve()}/".startswith(inside):
                raise CsasrError(f"{path} is part of the corpus. Name another folder for the cuts.")


def _store(
    name: str,
    listing: Listing,
    folder: Path,
    numbers: Iterator[int],
    config: PrepareConfig,
    report: PrepareReport,
    workers: Workers,
) -> tuple[list[Clip], list[Problem]]:
    """Write a set's audio, a recording at a time. Return its clips in order, and what it lost."""
    dropped = list(listing.problems)
    unique: dict[str, Entry] = {}
    for entry in listing.entries:
        if unique.setdefault(entry.id, entry) is not entry:
            detail = f"{listing.manifests[0]}: only the first '{entry.id}' is used."
            dropped.append(Problem(entry.id, "duplicate id", detail))
    clips = {}
    results = write_clips([*unique.values()], folder, numbers, config, workers)
    for result in tqdm(results, name, len(unique), unit="cut", disable=None):
        if isinstance(result, Problem):
            dropped.append(result)
            continue
        clip, overrun = result
        clips[clip.entry.id] = clip
        if overrun:
            detail = f"{clip.entry.audio}: the segment ended {overrun:.2f} s past the recording."
            report.flagged.append(Problem(clip.entry.id, "trimmed", detail))
    return [clips[utterance] for utterance in unique if utterance in clips], dropped


def _check_text(entry: Entry, seconds: float, report: PrepareReport) -> None:
    report.unknown_tags.update(unknown_tags(entry.text))
    words = normalise(entry.text)
    if not words or UNINTELLIGIBLE in words:
        cause = "unintelligible speech" if words else "empty transcript"
        report.flagged.append(Problem(entry.id, cause, f"Training skips the text '{entry.text}'."))
    elif len(words) > _MAX_WORDS_A_SECOND * seconds:
        detail = f"{entry.audio}: {len(words)} words in {seconds:g} s. Is the audio cut off?"
        report.flagged.append(Problem(entry.id, "too many words", detail))


def _flag_leaks(sets: Mapping[str, list[Clip]], report: PrepareReport) -> None:
    """Flag utterances of the other given sets that are in train as well."""
    trained = {(c.entry.audio, c.channel, c.entry.start) for c in sets.get("train", ())}
    for name, clips in sets.items():
        for clip in clips if name != "train" else ():
            if (clip.entry.audio, clip.channel, clip.entry.start) in trained:
                detail = f"{clip.entry.audio} is in both train and {name}, which flatters scores."
                report.flagged.append(Problem(clip.entry.id, "also in train", detail))


def _hold_out(
    sets: dict[str, list[Clip]], config: PrepareConfig, report: PrepareReport
) -> dict[str, list[Clip]]:
    dev_fraction = 0 if "dev" in sets else config.dev_fraction
    test_fraction = 0 if "test" in sets else config.test_fraction
    if "train" not in sets or not (dev_fraction or test_fraction):
        return sets
    pile = sets["train"]
    result = split([clip.entry for clip in pile], dev_fraction, test_fraction)
    if result is None:
        report.warnings.append("Too few utterances to hold any out: all are in train.")
        return sets
    report.split_by = result.unit
    if result.unit != "speaker":
        report.warnings.append(
            "Too few speakers are named to hold any out. "
            "Voices that are also in train make held-out scores too good."
        )
    parts: dict[str, list[Clip]] = {"train": [], "dev": [], "test": []}
    for clip, name in zip(pile, result.sets, strict=True):
        parts[name].append(clip)
    return sets | {name: clips for name, clips in parts.items() if clips}


def _first_hours(
    clips: list[Clip], hours: float, folder: Path, report: PrepareReport
) -> list[Clip]:
    """Keep clips in an order that their ids decide, until they last `hours`. Delete the others."""
    drawn = sorted(clips, key=lambda clip: hashlib.sha256(clip.entry.id.encode()).digest())
    ends = list(accumulate(clip.seconds / 3600 for clip in drawn))
    if ends[-1] < hours:
        report.warnings.append(f"train has {ends[-1]:.2f} hours, not the {hours:g} of train_hours.")
    kept = {clip.number for clip in drawn[: bisect_left(ends, hours) + 1]}
    for clip in drawn[len(kept) :]:
        clip.path(folder).unlink()
    return [clip for clip in clips if clip.number in kept]
