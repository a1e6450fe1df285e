"""`csasr graph`."""

import argparse
from pathlib import Path

from csasr.cli import graph_options
from csasr.files import check_replaceable
from csasr.graph.graph import GRAPH_FOLDER
from csasr.recognizer.graphs import make_graph
from csasr.runtime.outside_model import OutsideModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    graph_options.add_any_model(parser)
    parser.add_argument(
        "--lm",
        type=Path,
        metavar="FILE",
        help="an ARPA model, or domain text to mix into the model's own LM (default: just that)",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the graph")
    parser.add_argument(
        "--weight", type=float, default=0.5, help="the text's share of the mixture (default: 0.5)"
    )
    graph_options.add_classes(parser)
    parser.add_argument(
        "--icefall", action="store_true", help="also write icefall's lang folder, as DIR/icefall"
    )


def run(args: argparse.Namespace) -> int:
    check_replaceable(args.out, GRAPH_FOLDER.header_name)
    model = graph_options.open_any_model(args)
    if args.icefall:
        from csasr.fsa.install import require_k2

        require_k2()
    graph = make_graph(model, args.lm, args.weight, args.classes)
    if args.icefall:
        from csasr.fsa.icefall import write_lang_folder

        symbols = model.tokens.symbols
        if isinstance(model, OutsideModel):
            symbols = tuple(model.symbols[column] for column in model.tokenizer.columns)
        graph.save(args.out, lambda lang: write_lang_folder(graph, model.tokens, lang, symbols))
    else:
        graph.save(args.out)
    print(f"{args.out}: {graph.num_words} words, {graph.num_states} states, {graph.num_arcs} arcs")
    return 0
