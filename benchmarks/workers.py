"""Two Dask workers against one process on one core: `python -m benchmarks.workers WORK_DIR`.

Calls are joined from the work folder's dev cuts, and saved as 16 kHz MP3. They are prepared, and
some of their cuts are decoded with its model. Each job is first run small, to load what it needs.
k2 prunes in a second thread, so one process is also timed with two cores. It takes two minutes.
"""

import argparse
import csv
import os
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
import soundfile
import soxr

from csasr.cli.cpu import tune_for_training

_CUTS_IN_A_CALL = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK_DIR")
    parser.add_argument("--calls", type=int, default=160, help="to prepare")
    parser.add_argument("--cuts", type=int, default=1536, help="to decode")
    args = parser.parse_args()
    tune_for_training()
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        _compare(args, Path(scratch))


def _compare(args: argparse.Namespace, scratch: Path) -> None:
    from csasr.cluster.workers import ClusterConfig, Workers
    from csasr.data.config import PrepareConfig
    from csasr.data.cuts import load_samples, read_cuts
    from csasr.data.prepare import prepare
    from csasr.recipe.searches import Search, Searcher
    from csasr.recipe.work_dir import WorkDir

    work = WorkDir(args.work)
    dev, tuning = list(read_cuts(work.cuts, "dev")), work.model.tuning
    spoken = [(load_samples(cut), cut.supervisions[0].text) for cut in dev]
    _write_calls(list(islice(cycle(spoken), _CUTS_IN_A_CALL)), args.calls, scratch)
    searcher = Searcher(work.model.path, work.graph, tuning.search, "k2")
    search = Search(searcher, tuning.scales, tuning.prior_scale, density=30)
    config, times = PrepareConfig(dev_fraction=0, test_fraction=0), {}

    def run_prepare(table: str) -> float:
        out = scratch / f"{table}-{count}"
        return (
            prepare({"train": scratch / table}, out, config, workers=workers).sets["train"].seconds
        )

    def run_decode(number: int) -> float:
        cuts = list(islice(read_cuts(scratch / f"calls.csv-{count}", "train"), number))
        assert sum(1 for _ in search.run(cuts, workers, "Decoding")) == len(cuts)
        return sum(cut.duration for cut in cuts)

    print(f"{'':26}{'audio, h':>10}{'time, s':>10}{'CPU: main':>12}{'workers':>10}")
    cores = sorted(os.sched_getaffinity(0))[:2]
    for count in 1, 2:
        _use(cores[:count])
        with Workers(ClusterConfig(workers=count)) as workers:
            _timed(f"{count}: start, few calls", lambda: run_prepare("few.csv"))
            times["prepare", count] = _timed(f"{count}: prepare", lambda: run_prepare("calls.csv"))
            _timed(f"{count}: load, few cuts", lambda: run_decode(64 * count))  # noqa: B023
            times["decode", count] = _timed(f"{count}: decode", lambda: run_decode(args.cuts))
            if count == 1:
                _use(cores)
                unpinned = _timed("1: decode, on two cores", lambda: run_decode(args.cuts))
    for job in "prepare", "decode":
        print(f"{job}: two workers are {times[job, 1] / times[job, 2]:.2f}x as fast")
    print(f"decode: {unpinned / times['decode', 2]:.2f}x as fast as one process on two cores")


def _use(cores: list[int]) -> None:
    for thread in psutil.Process().threads():
        os.sched_setaffinity(thread.id, cores)


def _write_calls(spoken: list[tuple[np.ndarray, str]], count: int, folder: Path) -> None:
    audio = soxr.resample(np.concatenate([samples for samples, _ in spoken]), 8000, 16000)
    soundfile.write(folder / "call.mp3", audio, 16000)
    ends = np.cumsum([len(samples) for samples, _ in spoken]) / 8000
    for call in range(count):
        (folder / f"{call}.mp3").hardlink_to(folder / "call.mp3")
    for name, calls in ("calls.csv", count), ("few.csv", min(count, 4)):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow(["audio", "start", "end", "text"])
            for call in range(calls):
                for start, end, (_, text) in zip([0, *ends], ends, spoken, strict=False):
                    table.writerow([f"{call}.mp3", start, end, text])


def _timed(title: str, job: Callable[[], float]) -> float:
    before = _clocks()
    audio = job()
    taken, main, workers = _clocks() - before
    print(f"{title:26}{audio / 3600:10.2f}{taken:10.1f}{main:12.1f}{workers:10.1f}", flush=True)
    return taken


def _clocks() -> np.ndarray:
    workers = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return np.array([time.perf_counter(), time.process_time(), workers])


if __name__ == "__main__":
    main()
