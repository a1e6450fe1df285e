"""Which stored clips make up each set: holding out, adding to train, and taking part of it."""

import hashlib
import os
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from csasr.data.config import PrepareConfig
from csasr.data.entries import Entry, Problem
from csasr.data.report import PrepareReport
from csasr.data.split import split
from csasr.data.spool import Spool
from csasr.data.store import Clip

Sets = dict[str, Spool[Clip]]


def arrange(given: Sets, config: PrepareConfig, folder: Path, report: PrepareReport) -> Sets:
    """Split what is missing from train. Then add the sets such as `train-labelled` to it."""
    added = {name: given[name] for name in given if name.startswith("train-") and "train" in given}
    sets = {name: clips for name, clips in given.items() if name not in added}
    _flag_leaks(sets, report)
    sets = _hold_out(sets, config, report)
    if added:
        _add_to_train(sets, added, folder, report)
    if config.train_hours and "train" in sets:
        sets["train"] = _first_hours(sets["train"], config.train_hours, folder, report)
    for name in sets.keys() & {"dev", "test"}:
        if any("labelled_by" in (clip.entry.conditions or ()) for clip in sets[name]):
            report.warnings.append(
                f"{name} is model-labelled, so its scores show only agreement with that model."
            )
    return sets


def _held_out(sets: Sets) -> list[tuple[str, Spool[Clip]]]:
    return [(name, clips) for name, clips in sets.items() if name != "train"]


def _flag_leaks(sets: Sets, report: PrepareReport) -> None:
    """Flag utterances of the other given sets that are in train as well."""

    def place(clip: Clip) -> tuple[str, int, float]:
        return str(clip.entry.audio), clip.channel, clip.entry.start

    held = {place(clip) for _, clips in _held_out(sets) for clip in clips}
    leaked = held.intersection(map(place, sets.get("train", ()))) if held else held
    for name, clips in _held_out(sets) if leaked else ():
        for entry in (clip.entry for clip in clips if place(clip) in leaked):
            detail = f"{entry.audio} is in both train and {name}, which flatters scores."
            report.flagged.append(Problem(entry.id, "also in train", detail))


def _hold_out(sets: Sets, config: PrepareConfig, report: PrepareReport) -> Sets:
    dev_fraction = 0 if "dev" in sets else config.dev_fraction
    test_fraction = 0 if "test" in sets else config.test_fraction
    if "train" not in sets or not (dev_fraction or test_fraction):
        return sets
    pile = sets["train"]
    result = split((clip.entry for clip in pile), dev_fraction, test_fraction)
    if result is None:
        report.warnings.append("Too few utterances to hold any out: all are in train.")
        return sets
    report.split_by = result.unit
    if result.unit != "speaker":
        report.warnings.append(
            "Too few speakers are named to hold any out. "
            "Voices that are also in train make held-out scores too good."
        )
    return sets | {
        name: pile.select(at for at, own in enumerate(result.sets) if own == name)
        for name in ("train", "dev", "test")
        if name in result.sets
    }


def _add_to_train(
    sets: Sets, added: Mapping[str, Spool[Clip]], folder: Path, report: PrepareReport
) -> None:
    """Labels for a whole folder of calls may well cover the calls that are held out."""

    def file(entry: Entry) -> str:
        return os.path.realpath(str(entry.audio))

    held = {file(clip.entry): name for name, clips in _held_out(sets) for clip in clips}
    for name, clips in added.items():
        for clip in clips:
            entry = replace(clip.entry, id=f"{name}-{clip.entry.id}")
            if other := held.get(file(entry)):
                detail = f"{entry.audio} is in {other}, so {name} must not train on it."
                report.dropped.append(Problem(entry.id, "call is held out", detail))
                clip.path(folder).unlink()
            else:
                sets["train"].append(clip._replace(entry=entry))


def _first_hours(
    clips: Spool[Clip], hours: float, folder: Path, report: PrepareReport
) -> Spool[Clip]:
    """Keep clips in an order that their ids decide, until they last `hours`. Delete the others."""
    drawn = sorted(
        (hashlib.sha256(clip.entry.id.encode()).digest(), at, clip.seconds / 3600)
        for at, clip in enumerate(clips)
    )
    ends = list(accumulate(length for _, _, length in drawn))
    if ends[-1] < hours:
        report.warnings.append(f"train has {ends[-1]:.2f} hours, not the {hours:g} of train_hours.")
    order, count = [at for _, at, _ in drawn], bisect_left(ends, hours) + 1
    for clip in clips.select(order[count:]):
        clip.path(folder).unlink()
    return clips.select(sorted(order[:count]))
