"""The options of the LLM pass. Torch is imported only if they are used."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from csasr.cli.cpu import tune_for_training
from csasr.errors import CsasrError
from csasr.lattice.rescorer import ListeningRescorer


def add_llm(parser: "argparse._ActionsContainer") -> None:
    add = parser.add_argument
    add("--llm", type=Path, metavar="DIR", help="a trained LLM, to listen again as a second pass")
    add("--llm-generate", action="store_true", help="let it write freely, and not only choose")


def llm_loader(args: argparse.Namespace) -> Callable[[int | None], ListeningRescorer] | None:
    """Return what loads the LLM for a number of threads. It can be pickled."""
    if not args.llm:
        if args.llm_generate:
            raise CsasrError("--llm-generate needs a model. Add --llm DIR.")
        return None
    tune_for_training()
    from csasr.llm.loading import load_llm

    return partial(load_llm, args.llm, args.llm_generate)
