"""Options that several commands share."""

import argparse
from pathlib import Path


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="DIR",
        help="a model folder, such as the recipe's exp/model (default: the starter model)",
    )


def add_graph(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--graph", type=Path, metavar="DIR", help="a graph folder (default: the model's own LM)"
    )


def add_hotwords(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--hotwords", type=Path, metavar="FILE", help="phrases to listen for, one on each line"
    )


def add_tags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tags", action="store_true", help="put [HI] or [EN] before each language's run of words"
    )


def add_cuts(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        metavar="SOURCE",
        help="prepared cuts, or a corpus that `prepare` reads",
    )
    parser.add_argument("--set", metavar="NAME", help="which of its sets, if it has several")
