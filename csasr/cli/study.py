"""`csasr study`."""

import argparse
import json
import logging
from dataclasses import asdict
from pathlib import Path

from csasr.cli.cpu import tune_for_training
from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.study.arms import hours_curve, load_arms
from csasr.study.running import is_finished, run_arms

logger = logging.getLogger(__name__)

_FORMAT_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a YAML file with a base config and arms")
    parser.add_argument("--work-dir", type=Path, metavar="D", help="default: work/<file's name>")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a setting of the base config, such as corpus.source=my_calls",
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", action="append", metavar="ARM", help="run no other arms")
    choice.add_argument(
        "--tables", action="store_true", help="run nothing, and compare the arms that have finished"
    )


def run(args: argparse.Namespace) -> int:
    root = args.work_dir or Path("work", args.file.stem)
    arms = load_arms(args.file, root, args.set)
    names = [arm.name for arm in arms]
    for name in args.only or ():
        if name not in names:
            raise CsasrError(f"{args.file} has no arm '{name}'. Its arms are: {', '.join(names)}.")
    tune_for_training()
    if not args.tables:
        run_arms([arms[names.index(name)] for name in args.only or names], root)
    finished = [arm for arm in arms if all(map(is_finished, arm.runs))]
    if not finished:
        raise CsasrError(f"No arm has finished in {root} with these settings. Drop --tables.")

    from csasr.study.measures import measure_arms
    from csasr.study.tables import markdown

    results = measure_arms(finished)
    tables = markdown(results, hours_curve(finished))
    if unfinished := [name for name in names if name not in results]:
        tables += f"\nNot finished: {', '.join(unfinished)}.\n"
    figures = {name: asdict(result) for name, result in results.items()}
    saved = {"format_version": _FORMAT_VERSION, "arms": figures, "unfinished": unfinished}
    for suffix, text in (".md", tables), (".json", json.dumps(saved, indent=1) + "\n"):
        with replacing(root / f"{args.file.stem}{suffix}") as new:
            new.write_text(text, encoding="utf-8")
    print(tables, end="")
    logger.info("The tables are in %s.md, and all figures in .json", root / args.file.stem)
    return 0
