"""`csasr decode`."""

import argparse
import json
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from csasr.cli import options
from csasr.data.opening import open_cuts
from csasr.lattice.files import write_lattices
from csasr.lattice.lattice import Lattice
from csasr.lattice.rescore import rescore_with_ngram
from csasr.lm.arpa import read_arpa
from csasr.model.acoustic import AcousticModel
from csasr.recipe.decoding import AcousticScores, choose_decoder, decode_cuts
from csasr.recognizer.graphs import open_graph
from csasr.runtime.named_models import open_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_cuts(parser)
    options.add_model(parser)
    options.add_graph(parser)
    parser.add_argument("--lattices", type=Path, metavar="DIR", help="save the lattices here")
    parser.add_argument(
        "--rescore", type=Path, metavar="ARPA", help="rescore whole lattices with this LM"
    )
    parser.add_argument("--lm-scale", type=float, help="default: the graph's")
    parser.add_argument("--word-bonus", type=float, help="default: the graph's")
    parser.add_argument("--engine", choices=["k2", "own"], default="k2")
    parser.add_argument("--format", choices=["json", "text"], default="json")
    options.add_tags(parser)


def run(args: argparse.Namespace) -> int:
    folder = open_model(args.model)
    graph = open_graph(folder, args.graph)
    given = {name: getattr(args, name) for name in ("lm_scale", "word_bonus")}
    scales = replace(graph.scales, **{name: v for name, v in given.items() if v is not None})
    lm = read_arpa(args.rescore) if args.rescore else None
    model = AcousticModel.load(folder)
    decoder = choose_decoder(graph, model, folder.tuning.search, args.engine)

    def printed(scores: AcousticScores) -> Iterator[tuple[str, Lattice]]:
        for id, lattice in decode_cuts(
            decoder, scores, scales, folder.tuning.prior_scale, "Decoding"
        ):
            lattice = rescore_with_ngram(lattice, lm) if lm else lattice
            row = {"id": id, **lattice.best_path(scales).to_json(args.tags)}
            as_json = args.format == "json"
            print(json.dumps(row, ensure_ascii=False) if as_json else f"{id} {row['text']}")
            yield id, lattice

    with open_cuts(args.source, args.set) as cuts:
        lattices = printed(AcousticScores(model, cuts))
        if args.lattices:
            write_lattices(args.lattices, lattices)
        else:
            deque(lattices, maxlen=0)
    return 0
