"""`csasr decode`. Saved outputs of a network are decoded without torch or k2."""

import argparse
import json
import logging
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from csasr.cli import graph_options, options
from csasr.cli.cluster_options import add_workers, open_workers
from csasr.cli.cpu import tune_for_decoding
from csasr.errors import CsasrError
from csasr.files import keeping_progress
from csasr.graph.graph import Graph
from csasr.graph.scales import Scales
from csasr.hotwords.bias import compile_hotwords
from csasr.lattice.files import write_lattices
from csasr.lattice.lattice import Lattice
from csasr.lattice.thinning import report_oversized
from csasr.lm.class_lists import read_classes
from csasr.recognizer.graphs import Model, open_graph
from csasr.rescoring.ngram import NgramRescorer
from csasr.rescoring.turns import rescore
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.outside_model import OutsideModel
from csasr.runtime.saved_scores import holds_scores, saved_scores
from csasr.search.decoder import Decoder
from csasr.text.hotwords import read_hotwords

if TYPE_CHECKING:
    from csasr.data.entries import Problem

logger = logging.getLogger(__name__)

Decoded = Iterator[tuple[str, Lattice]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        metavar="SOURCE",
        help="prepared cuts; a corpus that `prepare` reads, with or without text; or a network's "
        "saved outputs as .npy, .npz, .safetensors or a folder of them",
    )
    parser.add_argument("--set", metavar="NAME", help="which of a corpus's sets, if it has several")
    graph_options.add_any_model(parser).add_argument(
        "--frame-shift", type=float, metavar="SECONDS", help="default: 0.02 with `|`, and else 0.04"
    )
    options.add_graph(parser)
    options.add_hotwords(parser)
    parser.add_argument("--lattices", type=Path, metavar="DIR", help="save the lattices here")
    parser.add_argument(
        "--rescore", type=Path, metavar="LM", help="rescore whole lattices with this n-gram model"
    )
    graph_options.add_classes(parser)
    parser.add_argument("--lm-scale", type=float, help="default: the graph's")
    parser.add_argument("--word-bonus", type=float, help="default: the graph's")
    parser.add_argument(
        "--engine",
        choices=["k2", "own"],
        default="k2",
        help="the search for audio; with hotwords or saved outputs it is always our own",
    )
    parser.add_argument("--format", choices=["json", "text"], default="json")
    options.add_tags(parser)
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    model = graph_options.open_any_model(args, args.frame_shift)
    graph = open_graph(model, args.graph)
    given = {name: getattr(args, name) for name in ("lm_scale", "word_bonus")}
    scales = replace(graph.scales, **{name: v for name, v in given.items() if v is not None})
    rescorer = _rescorer(args, model)
    failed: list[str] = []
    with keeping_progress(args.lattices) if args.lattices else nullcontext() as progress:
        if isinstance(model, ModelFolder) and not holds_scores(args.source):
            decoded = _decode_audio(args, model, scales, progress, failed)
        else:
            decoded = _decode_saved(args, model, replace(graph, scales=scales), failed)
        printed = _printed(
            rescore(decoded, rescorer, context=0) if rescorer else decoded, scales, args
        )
        if args.lattices:
            write_lattices(args.lattices, printed)
        else:
            deque(printed, maxlen=0)
    if failed:
        logger.error("Could not decode %d utterances, such as %s.", len(failed), failed[0])
    return 1 if failed else 0


def _printed(decoded: Decoded, scales: Scales, args: argparse.Namespace) -> Decoded:
    oversized = 0
    for id, lattice in decoded:
        oversized += lattice.oversized
        row = {"id": id, **lattice.best_path(scales).to_json(args.tags)}
        as_json = args.format == "json"
        print(json.dumps(row, ensure_ascii=False) if as_json else f"{id} {row['text']}")
        yield id, lattice
    report_oversized(str(args.source), oversized)


def _rescorer(args: argparse.Namespace, model: Model) -> NgramRescorer | None:
    if args.classes and not args.rescore:
        raise CsasrError("Here --class fills the LM of --rescore. `csasr graph` fills a graph's.")
    classes = read_classes(args.classes, model.spelling, model.tokens.languages)
    return NgramRescorer(args.rescore, classes=classes) if args.rescore else None


def _decode_saved(
    args: argparse.Namespace, model: Model, graph: Graph, failed: list[str]
) -> Decoded:
    if args.scheduler or args.workers != 1:
        raise CsasrError("--workers and --scheduler are for audio, and not for saved outputs.")
    source = args.source
    hotwords = compile_hotwords(args.hotwords, model) if args.hotwords else None
    frame_shift = model.frame_shift if isinstance(model, OutsideModel) else model.info.frame_shift
    decoder = Decoder(graph, model.tokens, model.tuning.search, frame_shift)
    done = 0
    for id, load in tqdm(saved_scores(source), "Decoding", leave=False, disable=None):
        try:
            scores = model.log_probs(load()) if isinstance(model, OutsideModel) else load()
            [lattice] = decoder.decode([scores], hotwords=hotwords)
        except CsasrError as error:
            logger.error("%s: %s", id, error)
            failed.append(id)
        else:
            done += 1
            yield id, lattice
    if not done:
        raise CsasrError(f"{source}: nothing could be decoded.")


def _decode_audio(
    args: argparse.Namespace,
    folder: ModelFolder,
    scales: Scales,
    progress: Path | None,
    failed: list[str],
) -> Decoded:
    tune_for_decoding()
    from csasr.data.opening import open_cuts
    from csasr.recipe.searches import Search, Searcher

    hotwords = tuple(read_hotwords(args.hotwords)) if args.hotwords else ()
    searcher = Searcher(folder.path, args.graph, folder.tuning.search, args.engine, hotwords)
    search = Search(searcher, scales, folder.tuning.prior_scale, progress=progress)
    dropped: list[Problem] = []
    rate = folder.info.config.fbank.sample_rate
    with (
        open_workers(args) as workers,
        open_cuts(args.source, args.set, False, dropped, workers, rate) as cuts,
    ):
        failed += [problem.id for problem in dropped]
        yield from (own[:2] for own in search.run(cuts, workers, "Decoding"))
