"""Time and size of a report on many utterances, and the error of its SNR estimate.

    python benchmarks/report_size.py work/demo

The run's test set is repeated under new ids and speakers. Opening needs Playwright and `chromium`.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from csasr.audio.reading import read_audio
from csasr.files import read_lines
from csasr.lattice.files import write_lattices
from csasr.report.run import INDEX_NAME, Run
from csasr.report.snr import estimate_snr
from csasr.report.systems import System


def grow(run: Run, folder: Path, utterances: int, speakers: int) -> None:
    """Write a run whose `test` has this size. Its languages come from its lattices."""
    test = run.index.sets["test"]
    method = test.methods["1best"]
    originals = dict(zip(map(str, range(utterances)), cycle(test.clips)))
    lattices = System(run, "1best").lattices("test", test.clips)
    write_lattices(folder / "1best.lattices", {n: lattices[id] for n, id in originals.items()})
    rows = {row["id"]: row for row in map(json.loads, read_lines(run.root / method.hypotheses))}
    lines = (json.dumps(rows[id] | {"id": n}) + "\n" for n, id in originals.items())
    (folder / "1best.jsonl").write_text("".join(lines), encoding="utf-8")

    clips = {}
    for n, id in originals.items():
        clip = test.clips[id]
        reference = replace(clip.reference, id=n, speaker=f"speaker-{int(n) % speakers}")
        clips[n] = clip.model_copy(update={"reference": reference})
    files = {"hypotheses": folder / "1best.jsonl", "lattices": folder / "1best.lattices"}
    method = method.model_copy(update={key: str(path) for key, path in files.items()})
    method.heads = None
    grown = test.model_copy(update={"clips": clips, "methods": {"1best": method}})
    index = run.index.model_copy(update={"sets": run.index.sets | {"test": grown}})
    results = folder / "exp" / "results"
    results.mkdir(parents=True)
    (results / INDEX_NAME).write_text(index.model_dump_json(), encoding="utf-8")
    for path in "data", "exp/decode":
        (folder / path).symlink_to(run.root.resolve() / path)


def make(out: Path, *runs: Path) -> float:
    """Return the CPU seconds of `csasr report`, start-up included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "csasr", "report", *runs, "--out", out], check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def snr_errors(run: Run) -> list[float]:
    return [
        abs((estimate_snr(read_audio(run.root / clip.audio)[0]) or 0) - clip.snr_db)
        for clip in run.index.sets["test"].clips.values()
        if clip.snr_db is not None
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the demo's work folder")
    parser.add_argument("--utterances", type=int, default=10_000)
    parser.add_argument("--speakers", type=int, default=3_000)
    args = parser.parse_args()
    run = Run.load(args.run)
    with TemporaryDirectory() as temporary, sync_playwright() as playwright:
        large, out = Path(temporary), Path(temporary, "report.html")
        grow(run, large, args.utterances, args.speakers)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for title, runs in ("as it is", [args.run]), ("grown", [large]), ("two", [large, large]):
            seconds, page = make(out, *runs), browser.new_page()
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
            page.goto(out.as_uri())
            page.screenshot()
            metrics = session.send("Performance.getMetrics")["metrics"]
            opening = next(one["value"] for one in metrics if one["name"] == "TaskDuration")
            size = out.stat().st_size / 1e6
            print(f"{title:9} made in {seconds:.1f} s, {size:.2f} MB, opened in {opening:.2f} s")
    median, most = np.percentile(snr_errors(run), [50, 90])
    print(f"Error of the SNR estimate: median {median:.1f} dB, 90th percentile {most:.1f} dB")


if __name__ == "__main__":
    main()
