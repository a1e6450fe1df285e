"""`csasr decode`. Saved outputs of a network are decoded without torch or k2."""

import argparse
import json
import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from csasr.cli import graph_options, options
from csasr.errors import CsasrError
from csasr.graph.graph import Graph
from csasr.hotwords.bias import Bias, compile_hotwords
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


def run(args: argparse.Namespace) -> int:
    model = graph_options.open_any_model(args, args.frame_shift)
    graph = open_graph(model, args.graph)
    given = {name: getattr(args, name) for name in ("lm_scale", "word_bonus")}
    scales = replace(graph.scales, **{name: v for name, v in given.items() if v is not None})
    graph = replace(graph, scales=scales)
    hotwords = compile_hotwords(args.hotwords, model) if args.hotwords else None
    rescorer = _rescorer(args, model)
    failed: list[str] = []
    if isinstance(model, ModelFolder) and not holds_scores(args.source):
        decoded = _decode_audio(args, model, graph, hotwords, failed)
    else:
        decoded = _decode_saved(args.source, model, graph, hotwords, failed)
    if rescorer:
        decoded = rescore(decoded, rescorer, context=0)

    def printed() -> Decoded:
        oversized = 0
        for id, lattice in decoded:
            oversized += lattice.oversized
            row = {"id": id, **lattice.best_path(scales).to_json(args.tags)}
            as_json = args.format == "json"
            print(json.dumps(row, ensure_ascii=False) if as_json else f"{id} {row['text']}")
            yield id, lattice
        report_oversized(str(args.source), oversized)

    if args.lattices:
        write_lattices(args.lattices, printed())
    else:
        deque(printed(), maxlen=0)
    if failed:
        logger.error("Could not decode %d utterances, such as %s.", len(failed), failed[0])
    return 1 if failed else 0


def _rescorer(args: argparse.Namespace, model: Model) -> NgramRescorer | None:
    if args.classes and not args.rescore:
        raise CsasrError("Here --class fills the LM of --rescore. `csasr graph` fills a graph's.")
    classes = read_classes(args.classes, model.spelling, model.tokens.languages)
    return NgramRescorer(args.rescore, classes=classes) if args.rescore else None


def _decode_saved(
    source: Path, model: Model, graph: Graph, hotwords: Bias | None, failed: list[str]
) -> Decoded:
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
    graph: Graph,
    hotwords: Bias | None,
    failed: list[str],
) -> Decoded:
    from csasr.data.opening import open_cuts
    from csasr.model.acoustic import AcousticModel
    from csasr.recipe.decoding import AcousticScores, choose_decoder

    model, tuning = AcousticModel.load(folder), folder.tuning
    if hotwords:
        own = Decoder(graph, folder.tokens, tuning.search, folder.info.frame_shift)
        decode = partial(own.decode, hotwords=hotwords)
    else:
        decode = partial(choose_decoder(graph, model, tuning.search, args.engine).decode)
    dropped: list[Problem] = []
    with open_cuts(args.source, args.set, needs_text=False, dropped=dropped) as cuts:
        failed += [problem.id for problem in dropped]
        scores = AcousticScores(model, cuts)
        with tqdm(desc="Decoding", total=len(scores), leave=False, disable=None) as progress:
            for batch in scores.batches(tuning.prior_scale):
                yield from zip(batch, decode(list(batch.values()), graph.scales), strict=True)
                progress.update(len(batch))
