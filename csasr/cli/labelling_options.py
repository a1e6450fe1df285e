"""What `csasr segment` and `csasr label` share."""

import argparse
from pathlib import Path

from csasr.cli import options
from csasr.labelling.folder import FLAGGED_FILE, KEPT_FILE, Tally
from csasr.recipe.fingerprint import fingerprint
from csasr.recognizer.recognizer import Recognizer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help=f"for {KEPT_FILE} and {FLAGGED_FILE}"
    )
    options.add_model(parser)
    options.add_graph(parser)
    options.add_hotwords(parser)


def open_recognizer(args: argparse.Namespace) -> tuple[Recognizer, str]:
    """Return the recognizer, and a hash of all that decides its words."""
    recognizer = Recognizer.load(args.model, args.graph)
    model = recognizer.model
    return recognizer, fingerprint([model.path, model.export_stamp(), args.graph, args.hotwords])


def finish(tally: Tally, out: Path) -> int:
    print(tally.summary())
    print(f"Train on {out / KEPT_FILE}. The rest is in {out / FLAGGED_FILE}")
    return int(tally.broken_calls > 0 or not tally.segments[None])
