"""csasr beside faster-whisper, on the same real clips, cores, normaliser and scorer.

    python benchmarks/whisper.py CORPUS NOISE WORK [--model DIR] [--parts clean noisy ...]

CORPUS is `data/corpus` in the starter recipe's work folder, whose clips went through G.711. NOISE
is the public data's `noise`. WORK keeps the converted models and every result, so a run resumes;
delete `WORK/results` to measure again. A whole run takes hours: try `--limit 2` first.
"""

import argparse
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from call_clips import (
    Clip,
    joined,
    long_call,
    name_in,
    read_clips,
    score_clips,
    with_noise,
    without_speech,
)
from tqdm import tqdm
from whisper_systems import Csasr, Saved, System, Whisper, timed_run

from csasr.audio.reading import SAMPLE_RATE
from csasr.cores import usable_cores
from csasr.scoring.rates import Bootstrap, Interval
from csasr.text.normalise import normalise

PARTS = ["clean", "noisy", "names", "no-speech", "clips-speed", "call-speed"]
SYSTEMS = ["csasr", "small", "large-v3-turbo"]
SETS = ["commonvoice-hi", "test", "mucs-hi-en+banking", "localities", "svarah-en", "indicvoices-hi"]
NAMED_SET = "localities"

Texts = dict[str, list[str]]
"""Each language setting's hypotheses."""


def transcribe(
    system: System, clips: Sequence[Clip], lists: Sequence[Sequence[str] | None], work: Path
) -> list[Texts]:
    """Return the hypotheses with each list of names. A clip's runs are adjacent, to share work."""
    saved = Saved(work, system)
    rows = [
        [saved.get(id, wave, names, partial(system.hypotheses, wave, names)) for names in lists]
        for id, wave, *_ in tqdm(clips, system.name, disable=None, leave=False)
    ]
    return [{key: [row[key] for row in run] for key in run[0]} for run in zip(*rows, strict=True)]


def cell(percent: float | None, interval: Interval | None, setting: str) -> str:
    span = f" ({interval[0]:.0f} to {interval[1]:.0f})" if interval else ""
    return f"{percent:.1f}{span} {setting}".strip()


def best_mer(clips: Sequence[Clip], texts: Texts) -> str:
    rates = {setting: score_clips(clips, own).rates["mer"] for setting, own in texts.items()}
    setting = min(rates, key=lambda setting: rates[setting].errors)
    return cell(rates[setting].percent, rates[setting].interval, setting)


def names_missed(clips: Sequence[Clip], texts: Texts) -> str:
    def is_missed(clip: Clip, text: str) -> bool:
        rate = score_clips([clip], [text], [name_in(clip.text)]).rates["b_mer"]
        return rate.substitutions + rate.deletions > 0

    missed = {key: np.array([*map(is_missed, clips, own)], int) for key, own in texts.items()}
    setting = min(missed, key=lambda setting: missed[setting].sum())
    bootstrap = Bootstrap([clip.speaker for clip in clips])
    interval = bootstrap.interval(missed[setting], np.ones(len(clips), int))
    return cell(100 * missed[setting].mean(), interval, setting)


def row(label: str, cells: Iterable[object]) -> None:
    print(f"| {label} | {' | '.join(map(str, cells))} |", flush=True)


def report_accuracy(systems: Sequence[System], sets: str, args: argparse.Namespace) -> None:
    clean = read_clips(args.corpus, sets, args.limit)
    lists: list[list[str] | None] = [None]
    if sets == NAMED_SET and "names" in args.parts:
        lists.append([name_in(clip.text) for clip in read_clips(args.corpus, sets)])
    conditions = {"": clean} if "clean" in args.parts or len(lists) > 1 else {}
    if "noisy" in args.parts:
        conditions[", noise at 5 dB"] = with_noise(clean, args.noise)
    for condition, clips in conditions.items():
        runs = [transcribe(system, clips, lists, args.work) for system in systems]
        for names, texts in zip(lists, zip(*runs, strict=True), strict=True):
            label = f"`{sets}`{condition}" + (f", given {len(names)} names" if names else "")
            row(f"MER, {label}", (best_mer(clips, own) for own in texts))
            if len(lists) > 1:
                row(f"Names missed, {label}", (names_missed(clips, own) for own in texts))


def words_in_noise(system: System, sounds: Sequence[Clip], work: Path) -> str:
    saved = Saved(work, system)
    counts = {
        id: len(normalise(saved.get(id, wave, "noise", partial(system.text_of_noise, wave))))
        for id, wave, *_ in tqdm(sounds, system.name, disable=None, leave=False)
    }
    sources = ", ".join(f"{id} {count}" for id, count in counts.items() if count)
    return f"{sum(counts.values())} ({sources})" if sources else "0"


def measure_speed(system: System, clips: Sequence[Clip], is_long: bool) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{clip.id}.wav") for clip in clips]
        for file, clip in zip(files, clips, strict=True):
            soundfile.write(file, clip.samples, SAMPLE_RATE, "ULAW")
        # The copy holds no loaded model.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            return process.submit(timed_run, replace(system), files, is_long).result()


def report_speed(systems: Sequence[System], clips: list[Clip], is_long: bool, work: Path) -> None:
    samples = joined(clips).samples
    seconds = len(samples) / SAMPLE_RATE
    runs = [
        Saved(work, system).get(
            "speed", samples, usable_cores(), partial(measure_speed, system, clips, is_long)
        )
        for system in systems
    ]
    label = f"A call of {seconds / 60:.0f} minutes" if is_long else f"{len(clips)} clips, singly"
    row(f"{label}: times real time", (f"{seconds / run['seconds']:.1f}" for run in runs))
    row(f"{label}: the same for each CPU second", (f"{seconds / run['cpu']:.1f}" for run in runs))
    row(f"{label}: seconds to load", (f"{run['load']:.1f}" for run in runs))
    row(f"{label}: peak MB", (f"{run['mb']:.0f}" for run in runs))
    row(f"{label}: MER", (f"{score_clips(clips, run['texts']).mer:.1f}" for run in runs))


def main(args: argparse.Namespace) -> None:
    systems = [
        Csasr(args.model, args.graph) if name == "csasr" else Whisper(name, args.work)
        for name in args.systems
    ]
    for system in systems:
        if isinstance(system, Whisper):
            system.convert()
    row(f"Real speech, {usable_cores()} cores", (system.name for system in systems))
    row("---", ["---"] * len(systems))
    for sets in args.sets:
        report_accuracy(systems, sets, args)
    if "no-speech" in args.parts:
        sounds = without_speech(args.noise, args.noise_minutes)
        label = f"Words in {args.noise_minutes:g} minutes without speech"
        row(label, (words_in_noise(system, sounds, args.work) for system in systems))
    if "clips-speed" in args.parts:
        clips = read_clips(args.corpus, args.speed_sets, args.limit or 20)
        report_speed(systems, clips, False, args.work)
    if "call-speed" in args.parts:
        call = long_call(read_clips(args.corpus, args.speed_sets), args.call_minutes)
        report_speed(systems, [call], True, args.work)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for folder in ("corpus", "noise", "work", "--model", "--graph"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--sets", nargs="+", default=SETS, help="a + joins sets")
    parser.add_argument("--limit", type=int, help="clips from each set")
    parser.add_argument("--speed-sets", default="dev+localities")
    parser.add_argument("--call-minutes", type=float, default=60)
    parser.add_argument("--noise-minutes", type=float, default=10)
    main(parser.parse_args())
