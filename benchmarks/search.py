"""Decode one task with k2 and with our search, at several beams, and time work on the lattices.

    python benchmarks/search.py TASK [--utterances 100]

TASK comes from `decoding_task.py`. Speeds are seconds of audio per CPU second, from
log-probabilities to word lattices on the same graph, after a warm-up.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from decoding_task import Task

from csasr.fsa.decode import K2Decoder
from csasr.graph.build import build_graph
from csasr.graph.config import SearchConfig
from csasr.lattice.rescore import rescore_with_ngram
from csasr.results import Transcript
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance
from csasr.search.decoder import Decoder
from csasr.search.greedy import greedy_search

T = TypeVar("T")

ICEFALL = SearchConfig(search_beam=20, lattice_beam=8, max_active=10_000, blank_threshold=1)
LADDER = [
    SearchConfig(search_beam=beam, max_active=active)
    for beam, active in (
        *((18, 2000), (18, 1000), (18, 500), (18, 200)),
        *((14, 2000), (12, 500), (10, 200), (8, 100)),
    )
]
EQUAL_MER = 0.5


def timed(job: Callable[[], T]) -> tuple[T, float]:
    started = time.process_time()
    return job(), time.process_time() - started


def mer(task: Task, transcripts: list[Transcript]) -> float:
    refs, hyps = (
        {str(i): Utterance.from_text(str(i), text) for i, text in enumerate(texts)}
        for texts in (task.texts, [transcript.text for transcript in transcripts])
    )
    return score(refs, hyps).mer


def main(task: Task) -> None:
    seconds = sum(map(len, task.log_probs)) * task.frame_shift
    greedy = mer(
        task, [greedy_search(own, task.tokens, task.frame_shift) for own in task.log_probs]
    )
    print(f"{task}. {len(task.texts)} utterances, {seconds:.0f} s. Greedy MER {greedy:.1f}.\n")
    graph = build_graph(task.lexicon, task.lm, task.tokens)
    k2_decoder = K2Decoder(graph, task.tokens, ICEFALL, task.frame_shift)

    def measure(name: str, config: SearchConfig) -> tuple[float, float]:
        k2_decoder.config = config
        ours = Decoder(graph, task.tokens, config, task.frame_shift)
        decoder = k2_decoder if name == "k2" else ours
        decoder.decode([task.log_probs[0][:10]], task.scales)
        lattices, spent = timed(lambda: decoder.decode(task.log_probs, task.scales))
        errors = mer(task, [lattice.best_path(task.scales) for lattice in lattices])
        density = sum(lattice.num_arcs for lattice in lattices) / seconds
        beams = f"{config.search_beam:g}, {config.lattice_beam:g}, {config.max_active}"
        print(f"| {name} | {beams} | {errors:.1f} | {seconds / spent:.0f} | {density:.0f} |")
        return seconds / spent, errors

    print(f"| Search | Beams, active | MER | x real time | Arcs a second |\n{'| --- ' * 5}|")
    baseline, baseline_mer = measure("k2", ICEFALL)
    fastest = {}
    for name in ("k2", "csasr"):
        rows = [measure(name, config) for config in (ICEFALL, *LADDER)[name == "k2" :]]
        good = [speed for speed, errors in rows if errors <= baseline_mer + EQUAL_MER]
        fastest[name] = max([*good, baseline if name == "k2" else 0])
    print(
        f"\nWithin {EQUAL_MER} points of the first row's MER, csasr is "
        f"{fastest['csasr'] / baseline:.0f}x as fast as that row, and "
        f"{fastest['csasr'] / fastest['k2']:.1f}x as fast as k2 at its fastest."
    )

    decoder = Decoder(graph, task.tokens, SearchConfig(), task.frame_shift)
    lattices = decoder.decode(task.log_probs, task.scales)
    rescore_with_ngram(lattices[0], task.lm)
    _, spent = timed(lambda: [lattice.best_path(task.scales) for lattice in lattices * 20])
    print(f"Best path with confidence: {spent / 20 / len(lattices) * 1e6:.0f} microseconds each.")
    _, spent = timed(lambda: [rescore_with_ngram(lattice, task.lm) for lattice in lattices])
    print(f"Rescoring with the same LM: {seconds / spent:.0f}x real time.")

    hour = np.concatenate(task.log_probs * round(3600 / seconds))
    tracemalloc.start()
    (lattice,) = decoder.decode([hour], task.scales)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    minutes = len(hour) * task.frame_shift / 60
    print(f"{minutes:.0f} minutes as one utterance: {peak:.0f} MB, {lattice.num_arcs:,} arcs.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", type=Path)
    parser.add_argument("--utterances", type=int, default=100)
    args = parser.parse_args()
    task = Task.load(args.task)
    task.texts, task.log_probs = task.texts[: args.utterances], task.log_probs[: args.utterances]
    main(task)
