"""`csasr mix`: code-switched text from parallel text, or from one language and a phrase list."""

import argparse
from itertools import islice
from pathlib import Path

from csasr.errors import CsasrError
from csasr.mixing.config import MixerConfig
from csasr.mixing.mixer import Mixer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text",
        type=Path,
        metavar="TEXT",
        help="a .tsv or .csv table with a column for each language, or a sentence on each line",
    )
    parser.add_argument(
        "--phrases", type=Path, metavar="FILE", help="a table of phrases and their translations"
    )
    parser.add_argument(
        "--languages",
        default="",
        metavar="ta,en",
        help="the columns to use, the matrix language first (default: all, in their order)",
    )
    parser.add_argument(
        "--reversed",
        nargs=3,
        action="append",
        default=[],
        metavar=("LANG", "CLASS", "CLASS"),
        help="never switch to LANG between these classes of phrases, as in: en noun verb",
    )
    parser.add_argument(
        "--switch-prob",
        type=float,
        default=MixerConfig.model_fields["switch_prob"].default,
        metavar="P",
        help="the chance of each switch after a sentence's first (default: %(default)s)",
    )
    parser.add_argument(
        "--copies", type=int, default=1, metavar="N", help="mix each sentence N times (default: 1)"
    )
    parser.add_argument("--seed", type=int, default=0, help="another gives other sentences")


def run(args: argparse.Namespace) -> int:
    if not (0 <= args.switch_prob <= 1 and 1 <= args.copies <= 10**6 and args.seed >= 0):
        raise CsasrError("--switch-prob is from 0 to 1, --copies 1 to a million, --seed 0 or more.")
    reversed_classes: dict[str, list[tuple[str, str]]] = {}
    for lang, first, second in args.reversed:
        reversed_classes.setdefault(lang, []).append((first, second))
    config = MixerConfig(
        text=args.text,
        phrases=args.phrases,
        languages=tuple(args.languages.replace(",", " ").split()),
        reversed_classes=reversed_classes,
        switch_prob=args.switch_prob,
        seed=args.seed,
    )
    mixer = Mixer(config)
    for words in islice(mixer.mixed(), args.copies * len(mixer.frames)):
        print(*words)
    return 0
