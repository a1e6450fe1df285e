"""Time live recognition beside sherpa-onnx, with the same weights and graph, on one thread.

    python benchmarks/sherpa.py MODEL TABLE.jsonl [--graph DIR] [--seconds 4]

MODEL is usually from `grown_model.py`, and TABLE is the dev table in its recipe's `data/corpus`.
Our side has its defaults, and also detects voice and makes lattices. sherpa-onnx gets the fastest
beams that keep its accuracy, and the fastest of two int8 files and three batch sizes.
"""

import argparse
import json
import logging
import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import kaldifst
import numpy as np
from heard_sets import HeardSet, timed
from kaldi_decoder import DecodableCtc, FasterDecoder, FasterDecoderOptions
from onnxruntime import InferenceSession
from onnxruntime.quantization import quantize_dynamic
from sherpa_lines import TAIL, TICK, Lines, Ours, Sherpa

from csasr.audio.reading import SAMPLE_RATE, Samples, read_audio
from csasr.files import read_lines
from csasr.graph.graph import Graph
from csasr.graph.openfst import rescaled, write_fst
from csasr.model.streaming_sherpa import export_sherpa
from csasr.recognizer.graphs import open_graph
from csasr.recognizer.recognizer import Recognizer
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.streaming_model import StreamingModel

logger = logging.getLogger(__name__)

LINES = 128
BEAMS, MAX_ACTIVE, BATCHES = (16, 14, 12, 10), (3000, 300, 100, 30), (8, 16, 32)
EQUAL_MER = 0.25
LATENCY = 0.092
WARM_UP = 1.0


def streamed_scores(model: StreamingModel, waves: list[Samples], tail: int) -> list[np.ndarray]:
    chunks = {model.start(): [] for _ in waves}
    for state, wave in zip(chunks, waves, strict=True):
        state.feed(np.pad(wave, (0, tail)))
    while ready := [state for state in chunks if state.missing <= 0]:
        for state, scores in zip(ready, model.step(ready), strict=True):
            chunks[state].append(scores)
    return [np.concatenate(own) for own in chunks.values()]


def tune_beams(graph: Graph, heard: HeardSet, scratch: Path) -> tuple[int, int]:
    """Try them on kaldi-decoder, the search inside sherpa-onnx, which needs no network for it."""
    write_fst(rescaled(graph.fst, graph.scales.lm_scale, graph.scales.word_bonus), scratch / "fst")
    hlg = kaldifst.StdConstFst.read(str(scratch / "fst"))

    def decode(beam: int, max_active: int) -> list[str]:
        decoder = FasterDecoder(hlg, FasterDecoderOptions(beam=beam, max_active=max_active))
        texts = []
        for log_probs in heard.log_probs:
            decoder.decode(DecodableCtc(log_probs))
            _, _, labels, _ = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
            texts.append(" ".join(graph.words[label] for label in labels))
        return texts

    rows = []
    for beams in product(BEAMS, MAX_ACTIVE):
        texts, spent = timed(partial(decode, *beams))
        rows.append((spent, heard.score(texts).mer, beams))
    return min(row for row in rows if row[1] <= rows[0][1] + EQUAL_MER)[2]


def cost(lines: Lines, is_done: Callable[[Lines], bool]) -> float:
    """Return the CPU milliseconds for each second of audio."""
    _, spent = timed(lambda: lines.run_unpaced(is_done))
    return 1000 * spent / lines.seconds


def our_costs(lines: Lines, is_done: Callable[[Lines], bool]) -> tuple[float, float, float]:
    """Return the cost in all, outside the network, and of the voice detector's own network."""
    spent, run = {True: 0.0, False: 0.0}, InferenceSession.run

    def timed_run(session: InferenceSession, outputs: list[str], inputs: dict) -> list[np.ndarray]:
        results, seconds = timed(lambda: run(session, outputs, inputs))
        spent["slots" in inputs] += 1000 * seconds
        return results

    with patch.object(InferenceSession, "run", timed_run):
        total = cost(lines, is_done)
    return total, total - spent[True] / lines.seconds, spent[False] / lines.seconds


def sherpa_outside(load: Callable[..., Sherpa], batch: int, spread: int, scratch: Path) -> float:
    """Return its cost outside the network: what ONNX Runtime's profiler does not see."""
    (scratch / "options").write_text(f"ProfilingFilePrefix={scratch / 'profile'}\n")
    side = load(provider=f"cpu:{scratch / 'options'}")
    side.batch, lines = batch, Lines(side, batch * spread, spread)
    started = time.perf_counter()
    total = cost(lines, lambda lines: lines.ticks * TICK >= 4)
    microseconds = 1e6 * (time.perf_counter() - started)
    del side, lines  # The profile is written now.
    with next(scratch.glob("profile*")).open() as events:
        runs = [re.search(r'"dur" *:(\d+)', line) for line in events if '"model_run"' in line]
    return total * (1 - sum(int(run[1]) for run in runs) / microseconds)


def capacity(side: Ours | Sherpa, spread: int, guess: float, seconds: float) -> int:
    """Return the most lines that met the latency, by bisection."""
    most, low, high = 0, 0.4 * guess, 1.2 * guess
    for _ in range(6):
        count = round((low + high) / 2)
        lines = Lines(side, count, spread)
        lines.run_paced(WARM_UP + seconds)
        waits = [wait for due, wait in lines.latencies if due + wait >= WARM_UP]
        p95 = np.percentile(waits, 95)
        logger.info("%s, %d lines: P95 %.0f ms", type(side).__name__, count, 1000 * p95)
        most, low, high = (count, count, high) if p95 <= LATENCY else (most, low, count)
    return most


def best_sherpa(folder: Path, load: Callable[[Path], Sherpa], spread: int) -> tuple[Path, Sherpa]:
    """Choose between our int8 and ONNX Runtime's, which has one scale for a whole batch."""
    plain = folder / "model.per-batch.int8.onnx"
    quantize_dynamic(
        folder / "model.onnx", plain, op_types_to_quantize=["MatMul"], per_channel=True
    )
    rows = []
    for network in folder / "model.int8.onnx", plain:
        side = load(network)
        for side.batch in BATCHES:
            spent = cost(Lines(side, LINES, spread), lambda lines: lines.ticks >= 6 * spread)
            logger.info("%s, batches of %d: %.2f", network.name, side.batch, spent)
            rows.append((spent, side.batch, network, side))
    _, batch, network, side = min(rows, key=lambda row: row[0])
    side.batch = batch
    return network, side


def compare(args: argparse.Namespace, scratch: Path) -> None:
    rows = [json.loads(line) for line in read_lines(args.table)]
    waves = [read_audio(args.table.parent / row["audio"])[0] for row in rows]
    folder = ModelFolder(args.model)
    graph, model = open_graph(folder, args.graph), StreamingModel(folder)
    spread = round(model.chunk_seconds / TICK)
    tail = TAIL + round(SAMPLE_RATE * (model.chunk_seconds + model.look_ahead_seconds))
    scores = streamed_scores(model, waves, tail)
    heard = HeardSet([row["text"] for row in rows], scores, folder.info.frame_shift)
    beam, max_active = tune_beams(graph, heard, scratch)
    export_sherpa(folder, graph, model.config, scratch / "sherpa", beam)
    options = {"feature_dim": folder.info.feature_width, "ctc_max_active": max_active}
    load = partial(Sherpa, waves=waves, tail=tail, **options)
    network, theirs = best_sherpa(scratch / "sherpa", load, spread)
    ours = Ours(Recognizer.load(args.model, args.graph, threads=1, live=True), waves)
    Lines(ours, 8, spread).run_unpaced(lambda lines: bool(lines.texts))

    def heard_all(lines: Lines) -> bool:
        return len(lines.texts) == len(waves)

    our_lines, their_lines = Lines(ours, LINES, spread), Lines(theirs, LINES, spread)
    *our_row, detector = our_costs(our_lines, heard_all)
    outside = sherpa_outside(partial(load, network), theirs.batch, spread, scratch)
    their_row = cost(their_lines, heard_all), outside
    print(
        f"{model.config}. sherpa-onnx: {network.name}, batches of {theirs.batch}, beam {beam}, "
        f"{max_active} active. Costs are CPU ms for a second of audio.\n\n"
        "| | MER | In all | Network | Outside it | Calls at a P95 of 92 ms |\n" + "| --- " * 6 + "|"
    )
    for name, side, lines, (total, outside) in (
        ("csasr", ours, our_lines, our_row),
        ("sherpa-onnx", theirs, their_lines, their_row),
    ):
        mer = heard.score([lines.texts[number] for number in range(len(waves))]).mer
        calls = capacity(side, spread, 1000 / total, args.seconds) if args.seconds else "-"
        costs = " | ".join(f"{cost:.2f}" for cost in (total, total - outside, outside))
        print(f"| {name} | {mer:.1f} | {costs} | {calls} |")
    print(f"\nOf our time outside the network, the voice detector's model takes {detector:.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--graph", type=Path)
    parser.add_argument("--seconds", type=float, default=4, help="of each paced run; 0 for none")
    logging.basicConfig(format="%(message)s")
    logger.setLevel(logging.INFO)
    with tempfile.TemporaryDirectory() as scratch:
        compare(parser.parse_args(), Path(scratch))


if __name__ == "__main__":
    main()
