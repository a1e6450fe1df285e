"""Oracle MER against density, rescoring with the larger LM, and the calibration of confidences.

    python benchmarks/lattices.py WORK_DIR [--sets dev localities ...] [--lattice-beam 16]

WORK_DIR is a finished run of the recipe, whose model, graph, rescoring LM and held-out sets are
used. Whatever is fitted is fitted on four fifths of the clips and measured on the rest, in turn.
"""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import kenlm
import numpy as np
from heard_sets import timed

from csasr.data.cuts import read_cuts
from csasr.graph.graph import Graph
from csasr.graph.scales import Calibration, Scales
from csasr.lattice.calibration import calibrate, calibration_error
from csasr.lattice.confusion import mbr_path
from csasr.lattice.lattice import Lattice
from csasr.lattice.oracle import oracle_path
from csasr.lattice.paths import arc_excess
from csasr.lattice.rescore import MAX_ARCS, expand, rescore_with_ngram
from csasr.lattice.thinning import thinned
from csasr.lattice.tuning import tune_scales
from csasr.lm.files import read_lm
from csasr.model.acoustic import AcousticModel
from csasr.recipe.decoding import cached_scores, decode_cuts
from csasr.recipe.transcripts import references
from csasr.recipe.work_dir import WorkDir
from csasr.rescoring.ngram import split_by_kenlm
from csasr.results import Transcript
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance
from csasr.search.decoder import Decoder

Lattices = Mapping[str, Lattice]
Refs = Mapping[str, Utterance]

FOLDS = 5
DENSITY = 30


def mer(transcripts: Mapping[str, Transcript], refs: Refs) -> float:
    return score(refs, {id: Utterance.from_text(id, transcripts[id].text) for id in refs}).mer


def cross_validated(lattices: Lattices, fit: Callable[[Lattices], Scales]) -> dict[str, Lattice]:
    """Return each lattice with scales that were fitted without it."""
    ids, result = sorted(lattices), {}
    for fold in range(FOLDS):
        scales = fit({id: lattices[id] for i, id in enumerate(ids) if i % FOLDS != fold})
        result |= {id: replace(lattices[id], scales=scales) for id in ids[fold::FOLDS]}
    return result


def best_paths(lattices: Lattices) -> dict[str, Transcript]:
    return {id: lattice.best_path() for id, lattice in lattices.items()}


def beam_pruned(lattice: Lattice, density: float) -> Lattice:
    """The usual way: the widest beam that leaves no more arcs than this."""
    excess = np.sort(arc_excess(lattice.arcs, lattice.weights()))
    room = int(density * max(1, lattice.num_words))
    return lattice.pruned(None, excess[room]) if room < len(excess) else lattice


def oracles(lattices: Lattices, refs: Refs, sets: Mapping[str, Refs]) -> None:
    words = sum(len(ref.words) for ref in refs.values())
    print(f"| Oracle MER | Arcs a spoken word | all | {' | '.join(sets)} |")
    print("| --- " * (3 + len(sets)) + "|")

    def row(name: str, pruned: Lattices) -> None:
        paths = {id: oracle_path(lattice, refs[id].words) for id, lattice in pruned.items()}
        mers = " | ".join(f"{mer(paths, own):.1f}" for own in (refs, *sets.values()))
        print(f"| {name} | {sum(own.num_arcs for own in pruned.values()) / words:.1f} | {mers} |")

    row("Best path", {id: thinned(own, 1) for id, own in lattices.items()})
    for density in (10, DENSITY):
        for name, prune in ("Beam", beam_pruned), ("Thinning", thinned):
            row(f"{name}, to {density}", {id: prune(own, density) for id, own in lattices.items()})
    row("Not pruned", lattices)


def rescoring(lattices: Lattices, refs: Refs, lm_file: Path) -> None:
    lm, peer = read_lm(lm_file), kenlm.Model(str(lm_file))
    seconds = sum(own.num_frames * own.frame_shift for own in lattices.values())
    jobs: dict[str, Callable[[Lattice], Lattice]] = {
        f"{lm.order}-gram": lambda own: rescore_with_ngram(own, lm),
        f"{lm.order}-gram, through KenLM": lambda own: expand(
            own, lambda *arguments: split_by_kenlm(peer, *arguments), "lm", MAX_ARCS
        ),
    }
    print("\n| LM | MER | MER by MBR | x real time |\n| --- | --- | --- | --- |")

    def row(name: str, rescored: Lattices, speed: str) -> None:
        tuned = cross_validated(rescored, lambda dev: tune_scales(dev, refs).scales)
        consensus = {id: mbr_path(lattice) for id, lattice in tuned.items()}
        mers = mer(best_paths(tuned), refs), mer(consensus, refs)
        print(f"| {name} | {mers[0]:.1f} | {mers[1]:.1f} | {speed} |")

    row("The graph's", lattices, "")

    def run(job: Callable[[Lattice], Lattice]) -> Lattices:
        rescored = {id: job(lattice) for id, lattice in lattices.items()}
        best_paths(rescored)
        return rescored

    for name, job in jobs.items():
        rescored, spent = timed(partial(run, job), 2)  # The first may compile.
        row(name, rescored, f"{seconds / spent:,.0f}")


def confidence(lattices: Lattices, refs: Refs, dev: Refs) -> None:
    raw = replace(next(iter(lattices.values())).scales, calibration=Calibration())
    on_dev = calibrate(lattices, dev, raw)
    rows = {
        "Raw posteriors": {id: replace(own, scales=raw) for id, own in lattices.items()},
        "Calibrated": cross_validated(lattices, lambda fold: calibrate(fold, refs, raw)),
        "Fitted on the first set, measured on the others": {
            id: replace(own, scales=on_dev) for id, own in lattices.items() if id not in dev
        },
    }
    print("\n| Confidence | Words | Expected calibration error |\n| --- | --- | --- |")
    for name, own in rows.items():
        if paths := list(best_paths(own).values()):
            error = calibration_error(paths, [refs[id] for id in own])
            print(f"| {name} | {sum(len(path.words) for path in paths)} | {error:.3f} |")


def main(work: WorkDir, names: list[str], lattice_beam: float) -> None:
    model, tuning = AcousticModel.load(work.model), work.model.tuning
    graph = Graph.load(work.graph, work.model.tokens)
    cuts = {name: read_cuts(work.cuts, name) for name in names}
    sets = {name: references(own) for name, own in cuts.items()}
    refs = {id: ref for own in sets.values() for id, ref in own.items()}

    def decode(**changes: float) -> dict[str, Lattice]:
        search = tuning.search.model_copy(update=changes)
        decoder = Decoder(graph, work.model.tokens, search, model.info.frame_shift)
        lattices: dict[str, Lattice] = {}
        for name, own in cuts.items():
            scores = cached_scores(work, model, name, own)
            lattices.update(decode_cuts(decoder, scores, graph.scales, tuning.prior_scale, name))
        return lattices

    wide = decode(
        search_beam=max(tuning.search.search_beam, lattice_beam),
        lattice_beam=lattice_beam,
        max_arcs_per_second=20_000,
    )
    print(f"{len(refs)} clips, {sum(len(ref.words) for ref in refs.values())} words\n")
    oracles(wide, refs, sets)
    rescoring({id: thinned(own, DENSITY) for id, own in wide.items()}, refs, work.rescoring_lm_file)
    # With the model's own beams, as `csasr transcribe` searches.
    confidence(decode(), refs, sets[names[0]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work_dir", type=Path)
    parser.add_argument("--sets", nargs="+", default=["dev", "test"])
    parser.add_argument("--lattice-beam", type=float, default=16)
    args = parser.parse_args()
    main(WorkDir(args.work_dir), args.sets, args.lattice_beam)
