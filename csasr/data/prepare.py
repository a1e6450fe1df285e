"""A corpus in any of our source formats to a folder of validated 8 kHz cuts."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, count
from pathlib import Path

import numpy as np
from tqdm import tqdm

from csasr.cluster.workers import IN_PROCESS, Workers
from csasr.data.config import PrepareConfig
from csasr.data.cutting import PROGRESS_FOLDER, cutting_key, write_clips
from csasr.data.entries import Entry, Listing, Problem
from csasr.data.report import PrepareReport, describe
from csasr.data.sets import arrange
from csasr.data.sources import read_source
from csasr.data.spool import Spool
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
            sets[name], dropped = _store(
                name, listing, folder, numbers, config, report, workers, needs_text
            )
            if not sets[name]:
                causes = describe("Dropped", dropped) or ["It lists none."]
                raise CsasrError("\n".join([f"{sources[name]}: no usable utterance.", *causes]))
            report.dropped += dropped
        sets = arrange(sets, config, folder, report)
        if config.conditions:
            from csasr.data.conditions import noisy_sets  # Slow to import.

            noisy = noisy_sets(sets, config.conditions, folder, numbers)
            sets |= {name: Spool(clips) for name, clips in noisy.items()}
        for name, clips in sets.items():
            report.sets[name] = write_cuts(manifest_path(folder, name), clips, out.resolve())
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
        audio = {str(e.audio.parent) for e in listing.entries if isinstance(e.audio, Path)}
        for path in chain(listing.manifests, map(Path, audio)):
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
    needs_text: bool,
) -> tuple[Spool[Clip], list[Problem]]:
    """Write a set's audio, a recording at a time. Return its clips in order, and what it lost."""
    dropped = list(listing.problems)
    firsts: dict[str, int] = {}
    for at, entry in enumerate(listing.entries):
        if firsts.setdefault(entry.id, at) != at:
            detail = f"{listing.manifests[0]}: only the first '{entry.id}' is used."
            dropped.append(Problem(entry.id, "duplicate id", detail))
    clips, places = Spool[Clip](), []
    results = write_clips(listing.entries.select(firsts.values()), folder, numbers, config, workers)
    for result in tqdm(results, name, len(firsts), unit="cut", disable=None):
        if isinstance(result, Problem):
            dropped.append(result)
            continue
        clip, overrun = result
        clips.append(clip)
        places.append(firsts[clip.entry.id])
        if needs_text:  # Here, while the workers are busy.
            _check_text(clip.entry, clip.seconds, report)
        if overrun:
            detail = f"{clip.entry.audio}: the segment ended {overrun:.2f} s past the recording."
            report.flagged.append(Problem(clip.entry.id, "trimmed", detail))
    return clips.select(np.argsort(places)), dropped


def _check_text(entry: Entry, seconds: float, report: PrepareReport) -> None:
    report.unknown_tags.update(unknown_tags(entry.text))
    words = normalise(entry.text)
    if not words or UNINTELLIGIBLE in words:
        cause = "unintelligible speech" if words else "empty transcript"
        report.flagged.append(Problem(entry.id, cause, f"Training skips the text '{entry.text}'."))
    elif len(words) > _MAX_WORDS_A_SECOND * seconds:
        detail = f"{entry.audio}: {len(words)} words in {seconds:g} s. Is the audio cut off?"
        report.flagged.append(Problem(entry.id, "too many words", detail))
