"""Options of the commands that make graphs or search them: another toolkit's model, and classes."""

import argparse
from pathlib import Path

from csasr.cli import options
from csasr.errors import CsasrError
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.named_models import open_model
from csasr.runtime.outside_model import OutsideModel


def add_any_model(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    """Add `--model` and its alternative, whose group is returned."""
    options.add_model(parser)
    group = parser.add_argument_group("another toolkit's CTC model, in place of --model")
    group.add_argument(
        "--tokens",
        type=Path,
        metavar="FILE",
        help="its tokens.txt, vocab.json, NeMo config or SentencePiece model",
    )
    group.add_argument(
        "--sentencepiece", type=Path, metavar="FILE", help="its SentencePiece model, if it has one"
    )
    group.add_argument(
        "--blank",
        metavar="TOKEN",
        help="a symbol, an id or 'last' (default: <blk>, <pad> or the like, and else last)",
    )
    return group


def open_any_model(
    args: argparse.Namespace, frame_shift: float | None = None
) -> ModelFolder | OutsideModel:
    if args.tokens and args.model:
        raise CsasrError("Give --model for a csasr model or --tokens for another, not both.")
    if args.tokens:
        return OutsideModel(args.tokens, args.sentencepiece, args.blank, frame_shift)
    if args.sentencepiece or args.blank or frame_shift:
        raise CsasrError("These options describe another toolkit's model. Give its --tokens too.")
    return open_model(args.model)


def add_classes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--class",
        dest="classes",
        action="append",
        default=[],
        type=_class_list,
        metavar="NAME=FILE",
        help="fill the LM's <NAME> from a list: a phrase a line, then perhaps a tab and a weight",
    )


def _class_list(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not path:
        raise argparse.ArgumentTypeError(f"'{text}' lacks a name or a list. Write name=names.txt.")
    return name, Path(path).expanduser()
