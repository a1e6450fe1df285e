"""Measure the stages that read all of train, on generated manifests of any size.

Usage: python benchmarks/large_corpus.py FOLDER [--hours 2000] [--stages list tokenizer train]

Cuts last 1 to 9 s and all name one audio file. Their words are drawn by Zipf's law from 100,000
invented ones in two scripts, and one in a hundred is a written number. Their source is a table with
an empty file for each cut, which `list` reads. `train` checks that it has not changed, as a run
does, and stops after the first update of the demo's network. Each has a new process and one thread.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import orjson

from csasr.data.entries import Entry
from csasr.data.report import PrepareReport, SetSummary
from csasr.data.store import REPORT_FILE, Clip, manifest_path, write_cuts, write_samples
from csasr.recipe.config_file import DEMO_CONFIG, load_config
from csasr.recipe.plan import STAGES
from csasr.recipe.work_dir import WorkDir

WORDS, WORDS_A_SECOND, MEAN_SECONDS = 100_000, 2.7, 5
HINDI = [c + v for c in "कखगचजटडतथदनपबमयरलवसह" for v in ["", *"ािीुेो"]]
ENGLISH = [c + v for c in "bcdfghlmnprstw" for v in ["a", "e", "i", "o", "er", "ing", "st"]]


def invent_words(rng: np.random.Generator) -> np.ndarray:
    words = []
    for rank in range(WORDS):
        syllables = ENGLISH if rng.random() < 0.3 else HINDI
        chosen = rng.integers(len(syllables), size=2 + (rank > 300) + (rank > 20_000))
        word = "".join(syllables[number] for number in chosen)
        words.append(str(rng.integers(10_000)) if rank > 20 and rank % 65 == 0 else word)
    return np.array(words, object)


def generate(work: WorkDir, hours: float) -> None:
    rng, report = np.random.default_rng(0), PrepareReport()
    words, shares = invent_words(rng), np.cumsum(1 / np.arange(1, WORDS + 1))
    clip = Clip(Entry("", "", Path(), "call", "speaker"), 0, 9 * 8000, 0)
    write_samples(clip.path(work.cuts), rng.normal(0, 0.1, clip.num_samples).astype(np.float32))
    for name, count in {"train": round(hours * 3600 / MEAN_SECONDS), "dev": 1000}.items():
        write_cuts(path := manifest_path(work.cuts, name), [clip], work.cuts.resolve())
        cut = json.loads(gzip.decompress(path.read_bytes()))
        durations = rng.uniform(1, 9, count).round(2)
        sizes = np.ceil(durations * WORDS_A_SECOND).astype(int)
        ranks = shares.searchsorted(rng.uniform(0, shares[-1], sizes.sum()))
        with gzip.open(path, "wb", 1) as file:
            for number, own in enumerate(np.split(words[ranks], sizes.cumsum()[:-1])):
                said = {"id": f"{name}-{number:08d}", "duration": float(durations[number])}
                cut |= said
                cut["supervisions"][0] |= said | {"text": " ".join(own)}
                file.write(orjson.dumps(cut) + b"\n")
        report.sets[name] = SetSummary(count, durations.sum(), 1)
    (work.cuts / REPORT_FILE).write_text(json.dumps(report.to_json()))
    write_source(work)
    work.digests_file.write_text(json.dumps(dict.fromkeys(report.sets, str(hours))))


def write_source(work: WorkDir) -> None:
    from csasr.data.cuts import read_texts

    work.corpus.mkdir(exist_ok=True)
    with (work.corpus / "train.tsv").open("w", encoding="utf-8") as table:
        table.write("audio\ttext\n")
        for number, text in enumerate(read_texts(work.cuts, "train")):
            audio = work.download.resolve() / f"{number // 1000}/{number}.wav"
            if number % 1000 == 0:
                audio.parent.mkdir(parents=True, exist_ok=True)
            audio.touch()
            table.write(f"{audio}\t{text}\n")
    work.sources_file.write_text(json.dumps({"train": "train.tsv"}))


def run_stage(name: str, work: WorkDir) -> None:
    def show(title: str = name) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"| {title} | {time.process_time():.0f} | {peak:.2f} |", flush=True)

    if name in ("list", "train"):
        STAGES[1].inputs(work)
        show("check" if name == "train" else name)
    if name == "list":
        return
    stage = import_module(f"csasr.recipe.stages.{name}")
    if name == "train":

        class FirstUpdate(stage.Trainer):
            def update(self, *arguments):
                super().update(*arguments)
                show()
                work.model.path.mkdir(exist_ok=True)
                self.task.model.save(work.model.path)
                sys.exit()

        stage.Trainer = FirstUpdate
    stage.run(load_config(DEMO_CONFIG, ["train.workers=0"]), work)
    show()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hours", type=float, default=2000)
    stages = ["list", "tokenizer", "train", "lm", "graph"]
    parser.add_argument("--stages", nargs="+", choices=stages, default=stages)
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ["XDG_CACHE_HOME"] = str(args.folder.resolve())
    work = WorkDir(args.folder / f"{args.hours:g}h")
    work.stamps.mkdir(parents=True, exist_ok=True)
    print("| Stage | CPU seconds | Peak GB |\n| --- | --- | --- |", flush=True)
    jobs = [] if work.digests_file.exists() else [(generate, (work, args.hours))]
    for function, arguments in jobs + [(run_stage, (name, work)) for name in args.stages]:
        process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
        process.start()
        process.join()


if __name__ == "__main__":
    main()
