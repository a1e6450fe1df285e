"""The latency of the unified model and of the cascade, side by side.

    python benchmarks/cascade.py CONFIG --work-dir D [--sets test] [--chunk 0.16]

D must have been decoded with CONFIG, which names the method `cascade`. A frame's latency is the
audio that must follow it before it can be searched, plus the CPU time of one chunk on one core.
Frames count if they lie in a word of the unified model's best path. What the two systems share is
left out: the front end, and the time that any search takes to settle on a word.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from csasr.cli.cpu import tune_for_training


def settling(posteriors: np.ndarray, switch_cost: float) -> np.ndarray:
    """Return how many more frames the smoother needs before each one's language last changes."""
    from csasr.baselines.routing import smooth

    delays, before = np.zeros(len(posteriors), int), np.empty(0)
    for last in range(len(posteriors)):
        langs, starts, ends = np.array(smooth(posteriors[: last + 1], switch_cost)).T
        labels = np.repeat(langs, ends - starts)
        changed = np.flatnonzero(labels[:-1] != before)
        delays[changed], before = last - changed, labels
    return delays


def unified_waits(frames: int, chunk: int, look_ahead: int) -> np.ndarray:
    """Return the frames that must be heard after each one: to its chunk's end, and beyond."""
    return chunk - 1 - np.arange(frames) % chunk + look_ahead


def cascade_waits(settled: np.ndarray, reach: int, own: np.ndarray, throughout: bool) -> np.ndarray:
    """Return the same for a cascade, given `settling` and the recognisers' `own` waits.

    Networks that run throughout work beside the classifier. Otherwise the frames that a network
    waits for must have been routed too. Padding is taken to be free.
    """
    if throughout:
        return np.maximum(own, reach + settled)
    return np.maximum(own, settled) + reach


def timed(work: Callable[[], object]) -> tuple[object, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("config", type=Path)
    parser.add_argument("--work-dir", type=Path, required=True)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--sets", nargs="+", default=["test"])
    parser.add_argument("--cuts", type=int, default=200, help="the most from each set")
    parser.add_argument("--chunk", type=float, default=0.16, help="if decode.chunking is unset")
    args = parser.parse_args()
    tune_for_training()

    import torch

    from csasr.baselines.cascade import Clip
    from csasr.data.cuts import load_samples, read_cuts
    from csasr.graph.graph import Graph
    from csasr.recipe.baseline_methods import TUNING_FILE, BaselineTuning
    from csasr.recipe.baseline_models import load_cascade
    from csasr.recipe.config import ChunkingConfig
    from csasr.recipe.config_file import load_config
    from csasr.recipe.decoding import in_frames
    from csasr.recipe.encoder_cache import load_model
    from csasr.recipe.transcripts import references
    from csasr.recipe.work_dir import WorkDir
    from csasr.scoring.score import score
    from csasr.scoring.utterances import Utterance
    from csasr.search.decoder import Decoder

    torch.set_num_threads(1)
    config, work = load_config(args.config, args.set), WorkDir(args.work_dir)
    tuning = BaselineTuning.model_validate_json((work.decode / TUNING_FILE).read_bytes())
    ours, best = load_model(work), tuning.routings[0][0]
    cascade = tuning.apply(load_cascade(config, work, ours), "cascade")
    tokens, shift, tuned = ours.tokenizer.tokens, ours.info.frame_shift, work.model.tuning
    decoder = Decoder(Graph.load(work.graph, tokens), tokens, config.decode.search, shift)
    mask = in_frames(config.decode.chunking, ours)
    chunk, _, look_ahead = mask or in_frames(ChunkingConfig(chunk=args.chunk), ours)

    def unified(features):
        (log_probs,) = ours.log_probs_of([features], mask)
        scores = ours.search_scores(log_probs, tuned.prior_scale)
        return decoder.decode([scores], tuned.scales)[0].best_path()

    def routed(routing, features):
        clip = Clip(features, cascade.classifier.posteriors(features))
        return cascade.transcribe([clip], routing)[0]

    routings = {
        f"Cascade, {1000 * window:.0f} ms" + " (tuned)" * (window == best.window): replace(
            best, window=window
        )
        for window in cascade.windows
    }
    systems = {"Unified": unified} | {name: partial(routed, r) for name, r in routings.items()}
    refs, hyps, costs = {}, defaultdict(dict), defaultdict(list)
    latencies = defaultdict(lambda: defaultdict(list))
    for set_name in args.sets:
        cuts = read_cuts(work.cuts, set_name)
        for cut in list(cuts)[:: -(-len(cuts) // args.cuts)]:
            (clip,) = cascade.hear([load_samples(cut)])
            if not clip.frames:
                continue
            if not refs:  # The first call of each compiles or loads its kernels.
                for system in systems.values():
                    system(clip.features)
            id = f"{set_name}/{cut.id}"
            refs[id] = replace(references([cut])[cut.id], id=id)
            own, spoken = unified_waits(clip.frames, chunk, look_ahead), np.zeros(clip.frames, bool)
            for name, system in systems.items():
                transcript, seconds = timed(partial(system, clip.features))
                hyps[name][id] = Utterance.from_transcript(id, transcript)
                costs[name].append(1000 * seconds * chunk / clip.frames)
                if routing := routings.get(name):
                    index = cascade.windows.index(routing.window)
                    settled = settling(clip.posteriors[index], routing.switch_cost)
                    reach = cascade.classifier.reaches[index]
                    waits = cascade_waits(settled, reach, own, routing.throughout)
                else:
                    waits = own
                    for word in transcript.words:
                        spoken[round(word.start / shift) : round(word.end / shift)] = True
                # From a frame's start, so its own length counts too.
                milliseconds = 1000 * shift * (1 + waits[spoken]) + costs[name][-1]
                snr_db = cut.supervisions[0].custom.get("snr_db")
                latencies[name][snr_db].extend(milliseconds)

    snrs = sorted(latencies["Unified"].keys() - {None})
    heard = "with that mask" if mask else "with full context"
    print(f"{len(refs)} cuts. Chunks of {1000 * chunk * shift:.0f} ms; MER {heard}. {best}\n")
    titles = ["System", "MER", "Switch MER", "CPU ms a chunk", "Median ms", "P95 ms"]
    rows = [[*titles, *(f"P95 at {snr:g} dB" for snr in snrs)]]
    rows.append(["---"] * len(rows[0]))
    for name, by_snr in latencies.items():
        rates = score(refs, hyps[name]).rates
        figures = [rates["mer"].percent, rates["switch_mer"].percent, np.mean(costs[name])]
        delays = [*np.percentile(np.concatenate(list(by_snr.values())), [50, 95])]
        delays += [np.percentile(by_snr[snr], 95) for snr in snrs]
        cells = ["-" if one is None else f"{one:.1f}" for one in figures]
        rows.append([name, *cells, *(f"{one:.0f}" for one in delays)])
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
