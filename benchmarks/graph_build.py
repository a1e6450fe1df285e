"""Build one HLG with csasr and by the k2 route, and compare time and memory.

    python benchmarks/graph_build.py TASK

TASK comes from `decoding_task.py`. Each build runs in its own process. Time is CPU seconds from a
lexicon and LM in memory to a graph in memory. Memory is the whole process's peak, and how far the
build raised it above that of the imports and inputs.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from decoding_task import Task


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def build(route: str, folder: Path) -> str:
    task = Task.load(folder)
    if route == "k2":
        from k2_route import compile_hlg as make

        tokens = len(task.tokens)
    else:
        from csasr.graph.build import build_graph as make

        tokens = task.tokens
    before, started = peak_mb(), time.process_time()
    num_arcs = make(task.lexicon, task.lm, tokens).num_arcs
    seconds, peak = time.process_time() - started, peak_mb()
    row = f"| {route} | {seconds:.2f} | {peak:.0f} | {peak - before:.0f} | {num_arcs:,} |"
    head = f"{task}\n\n| Route | Seconds | Peak MB | Of it, the build | Arcs |\n{'| --- ' * 5}|\n"
    return row if route == "k2" else head + row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", type=Path)
    parser.add_argument(
        "--without-k2", action="store_true", help="it needs 1.3 GB a million n-grams"
    )
    args = parser.parse_args()
    for route in ["csasr"] if args.without_k2 else ["csasr", "k2"]:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(pool.submit(build, route, args.task).result(), flush=True)
