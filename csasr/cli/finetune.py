"""`csasr finetune`."""

import argparse
from pathlib import Path

from csasr.audio.config import SAMPLE_RATE
from csasr.cli import options
from csasr.cli import run as recipe
from csasr.cli.cpu import tune_for_training
from csasr.errors import CsasrError
from csasr.recipe.work_dir import WorkDir
from csasr.runtime.named_models import open_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a corpus that `prepare` reads")
    options.add_model(parser)
    parser.add_argument(
        "--new-tokenizer",
        action="store_true",
        help="learn the pieces from the corpus, for the model's inventories or text.inventories",
    )
    recipe.add_run_options(parser, "work/finetune")


def run(args: argparse.Namespace) -> int:
    tune_for_training()
    from csasr.recipe.finetune import finetuning_config, heard_mer  # It imports torch.

    start, work = open_model(args.model), WorkDir(args.work_dir or Path("work", "finetune"))
    if start.path.resolve() == work.model.path.resolve():
        raise CsasrError(f"{start.path} would be lost. Name a new --work-dir.")
    config = finetuning_config(start, args.source, args.new_tokenizer, args.set)
    if not recipe.run_config(config, work, args) or args.stop_stage < recipe.LAST_STAGE:
        return 0
    if config.lm.base_model and config.prepare.sample_rate == SAMPLE_RATE:
        before, after = (heard_mer(model, work) for model in (start, work.model))
        print(f"MER on test with `csasr transcribe`: {before:.1f}% before, {after:.1f}% after.")
    print(f"Use it with --model {work.model.path}")
    return 0
