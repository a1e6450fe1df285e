"""`csasr graph`."""

import argparse
from pathlib import Path

from csasr.cli import options
from csasr.recognizer.graphs import make_graph
from csasr.runtime.named_models import open_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "--lm",
        type=Path,
        required=True,
        metavar="FILE",
        help="an ARPA model, or domain text to mix into the model's own LM",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the graph")
    parser.add_argument(
        "--weight", type=float, default=0.5, help="the text's share of the mixture (default: 0.5)"
    )


def run(args: argparse.Namespace) -> int:
    graph = make_graph(open_model(args.model), args.lm, args.weight)
    graph.save(args.out)
    print(f"{args.out}: {graph.num_words} words, {graph.num_states} states, {graph.num_arcs} arcs")
    return 0
