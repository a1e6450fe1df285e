"""`csasr prepare`: a corpus to validated 8 kHz cuts."""

import argparse
from pathlib import Path

from pydantic import ValidationError

from csasr.cli.cluster_options import add_workers, open_workers
from csasr.data.config import PrepareConfig
from csasr.data.prepare import prepare
from csasr.data.sources import find_sets
from csasr.data.store import REPORT_FILE
from csasr.errors import CsasrError

_BROKEN = ("missing audio", "unreadable audio", "damaged audio", "empty audio")
_NUMBERS = [
    ("dev_fraction", "SHARE", "of the speakers to hold out as dev; 0 for no such set"),
    ("test_fraction", "SHARE", "of the speakers to hold out as test; 0 for no such set"),
    ("min_duration", "SECONDS", "drop shorter utterances"),
    ("max_duration", "SECONDS", "drop longer utterances"),
    ("max_overrun", "SECONDS", "trim a segment that ends at most this far past its recording"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        metavar="SOURCE",
        help="a Kaldi data folder, Lhotse manifests, a CSV, TSV or JSON-lines table of audio and "
        "text, or a folder with one of these for each set",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the cuts")
    for name in ("dev", "test"):
        parser.add_argument(f"--{name}", type=Path, metavar="SOURCE", help=f"your own {name} set")
    for name, metavar, summary in _NUMBERS:
        parser.add_argument(
            _option(name),
            type=float,
            metavar=metavar,
            default=PrepareConfig.model_fields[name].default,
            help=f"{summary} (default: %(default)s)",
        )
    parser.add_argument(
        "--channel",
        type=int,
        metavar="N",
        help="the channel, from 0, for utterances that name none in audio whose channels differ",
    )
    parser.add_argument("--sample-rate", type=int, default=8000, help="8000 (the default) or 16000")
    parser.add_argument(
        "--allow-commands",
        action="store_true",
        help="run the shell commands and fetch the URLs that the corpus names as its audio",
    )
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    try:
        config = PrepareConfig(
            **{k: v for k, v in vars(args).items() if k in PrepareConfig.model_fields}
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise CsasrError(": ".join([*map(_option, first["loc"]), first["msg"]])) from error
    given = {name: getattr(args, name) for name in ("dev", "test") if getattr(args, name)}
    with open_workers(args) as workers:
        report = prepare(find_sets(args.source) | given, args.out, config, workers=workers)
    print(report.summary())
    print(f"The full report is {args.out / REPORT_FILE}")
    return int(any(problem.cause in _BROKEN for problem in report.dropped))


def _option(name: object) -> str:
    return f"--{name}".replace("_", "-")
