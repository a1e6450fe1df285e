"""`csasr run`."""

import argparse
import json
import os
from functools import partial
from pathlib import Path

from csasr.cli.cpu import tune_for_training
from csasr.files import read_text
from csasr.recipe.config_file import DEMO_CONFIG, dump_config, load_config
from csasr.recipe.plan import STAGES
from csasr.recipe.runner import run_recipe
from csasr.recipe.work_dir import WorkDir

_COLUMNS = {"mer": "MER", "wer": "WER", "switch_mer": "switch MER"}
_SCORING_STAGE = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Stages: " + ", ".join(f"{n} {stage.name}" for n, stage in enumerate(STAGES))
    parser.add_argument("config", nargs="?", type=Path, default=DEMO_CONFIG, help="a YAML file")
    parser.add_argument("--work-dir", type=Path, metavar="D", help="default: work/<config's name>")
    parser.add_argument("--stage", type=int, default=0, metavar="N", help="the first stage")
    parser.add_argument(
        "--stop-stage", type=int, default=len(STAGES) - 1, metavar="M", help="the last stage"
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


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config, args.set)
    if args.print_config:
        print(dump_config(config), end="")
        return 0
    tune_for_training()
    work = WorkDir(args.work_dir or Path("work", args.config.stem))
    run_stages = partial(run_recipe, config, work, args.stage, args.stop_stage)
    if "LOCAL_RANK" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1":
        from csasr.recipe.torchrun import run_in_team  # It imports torch.

        if not run_in_team(run_stages, config, work):
            return 0
    else:
        run_stages()
    if args.stop_stage >= _SCORING_STAGE:
        _print_results(work.results_file)
    return 0


def _print_results(path: Path) -> None:
    print(f"{'set':16} {'method':24}" + "".join(f"{title:>12}" for title in _COLUMNS.values()))
    for name, methods in json.loads(read_text(path)).items():
        for method, scores in methods.items():
            cells = ("-" if scores[key] is None else f"{scores[key]:.1f}" for key in _COLUMNS)
            print(f"{name:16} {method:24}" + "".join(f"{cell:>12}" for cell in cells))
    print(f"In percent. More is in {path}")
