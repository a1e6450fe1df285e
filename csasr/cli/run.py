"""`csasr run`."""

import argparse
import json
import logging
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from csasr.cli.cpu import tune_for_training
from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.recipe.config import RecipeConfig
from csasr.recipe.config_file import DEMO_CONFIG, dump_config, load_config
from csasr.recipe.plan import STAGES
from csasr.recipe.runner import run_recipe
from csasr.recipe.work_dir import WorkDir

if TYPE_CHECKING:
    from csasr.recipe.estimate import Estimate

logger = logging.getLogger(__name__)

_COLUMNS = {"mer": "MER", "wer": "WER", "switch_mer": "switch MER"}
_SCORING_STAGE, LAST_STAGE = 8, len(STAGES) - 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", type=Path, default=DEMO_CONFIG, help="a YAML file")
    add_run_options(parser, "work/<config's name>")


def add_run_options(parser: argparse.ArgumentParser, work_dir: str) -> None:
    parser.epilog = "Stages: " + ", ".join(f"{n} {stage.name}" for n, stage in enumerate(STAGES))
    parser.add_argument("--work-dir", type=Path, metavar="D", help=f"default: {work_dir}")
    parser.add_argument("--stage", type=int, default=0, metavar="N", help="the first stage")
    parser.add_argument(
        "--stop-stage", type=int, default=LAST_STAGE, metavar="M", help="the last stage"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a setting, such as train.epochs=5 or corpus.source=my_calls",
    )
    parser.add_argument(
        "--print-config", action="store_true", help="print every setting, and run nothing"
    )
    parser.add_argument(
        "--estimate", action="store_true", help="run stage 0, and print the rest's time and disk"
    )


def run(args: argparse.Namespace) -> int:
    work = WorkDir(args.work_dir or Path("work", args.config.stem))
    run_config(load_config(args.config, args.set), work, args)
    return 0


def run_config(config: RecipeConfig, work: WorkDir, args: argparse.Namespace) -> bool:
    """Act on the options of `add_run_options`, and tell whether this process ran the stages."""
    if args.print_config:
        print(dump_config(config), end="")
        return False
    tune_for_training()
    if args.estimate:
        print(_estimate(config, work).summary())
        return False
    run_stages = partial(run_recipe, config, work, args.stage, args.stop_stage)
    if "LOCAL_RANK" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1":
        from csasr.recipe.torchrun import run_in_team  # It imports torch.

        if not run_in_team(run_stages, config, work):
            return False
    else:
        if config.estimate and args.stop_stage and not work.cuts.exists():
            _check_disk(_estimate(config, work), work)
        run_stages()
    if args.stop_stage >= _SCORING_STAGE:
        _print_results(work.results_file)
        if work.published_file.exists():
            print(f"\n{read_text(work.published_file)}", end="")
    return True


def _estimate(config: RecipeConfig, work: WorkDir) -> "Estimate":
    from csasr.recipe.estimate import estimate  # It imports torch.

    run_recipe(config, work, 0, 0)
    logger.info("Timing a trial on a sample of the corpus")
    return estimate(config, work)


def _check_disk(estimate: "Estimate", work: WorkDir) -> None:
    logger.info("%s", estimate.summary())
    if estimate.cuts_size + estimate.other_size > estimate.free_size:
        raise CsasrError(
            f"{work.root} has too little room. Name a --work-dir on another disk, "
            "or go on regardless with --set estimate=false."
        )


def _print_results(path: Path) -> None:
    print(f"{'set':16} {'method':24}" + "".join(f"{title:>12}" for title in _COLUMNS.values()))
    for name, methods in json.loads(read_text(path)).items():
        for method, scores in methods.items():
            cells = ("-" if scores[key] is None else f"{scores[key]:.1f}" for key in _COLUMNS)
            print(f"{name:16} {method:24}" + "".join(f"{cell:>12}" for cell in cells))
    print(f"In percent. More is in {path}")
