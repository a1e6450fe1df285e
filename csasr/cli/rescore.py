"""`csasr rescore`: all that can be done with saved lattices."""

import argparse
import logging
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from csasr.cli import graph_options, options
from csasr.cli.rescore_llm import add_llm_options, check_llm_options, open_llm
from csasr.cli.rescore_output import METHODS, Printer
from csasr.cli.rescore_scales import add_scale_options, settle_scales
from csasr.errors import CsasrError
from csasr.files import read_lines
from csasr.lattice.files import read_lattices, write_lattices
from csasr.lattice.kaldi_in import read_kaldi_lattices
from csasr.lattice.kaldi_out import KALDI_FOLDER, write_kaldi_lattices
from csasr.lattice.lattice import Lattice
from csasr.lattice.rescorer import Rescorer
from csasr.lattice.thinning import report_oversized, thinned
from csasr.lm.class_lists import read_classes
from csasr.lm.classes import Classes
from csasr.rescoring.causal_lm import causal_lm_rescorer
from csasr.rescoring.ngram import NgramRescorer
from csasr.rescoring.python_file import file_rescorer
from csasr.rescoring.turns import rescore
from csasr.runtime.named_models import open_model
from csasr.scoring.pairing import renaming_references
from csasr.scoring.utterances import read_utterances

logger = logging.getLogger(__name__)

Pairs = Iterable[tuple[str, Lattice]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="LATTICES", help="a folder of lattices, or Kaldi's as text")
    add("--id", action="append", help="take only this utterance; may be repeated")
    add("--words", type=Path, metavar="FILE", help="Kaldi's words.txt (default: beside LATTICES)")
    add("--frame-shift", type=float, metavar="S", help="of Kaldi's lattices (default: 0.01)")

    add = parser.add_argument_group("rescorers, which run in this order").add_argument
    add("--lm", type=Path, metavar="FILE", help="an ARPA file or KenLM binary, to replace the LM")
    add("--add-lm", type=Path, metavar="FILE", help="the same, as the score 'ngram' beside the LM")
    add("--causal-lm", metavar="MODEL", help="a Hugging Face name or folder; adds 'causal_lm'")
    add(
        "--function",
        action="append",
        default=[],
        metavar="FILE.py:NAME",
        help="a function from a list of candidates to their scores; may be repeated",
    )
    add("--nbest", type=int, default=100, metavar="N", help="hypotheses in a list (default: 100)")
    add("--context", type=int, default=2, metavar="N", help="earlier utterances given (default: 2)")
    add("--calls", type=Path, metavar="FILE", help="'id call' lines, such as Kaldi's segments")
    add("--no-cache", action="store_true", help="neither use nor keep cached scores")

    add_llm_options(parser)
    graph_options.add_classes(parser)
    parser.add_argument(
        "--model", metavar="DIR", help="the lattices' model, for --class and for --hotwords"
    )
    add_scale_options(parser)

    add = parser.add_argument_group("output").add_argument
    add("--beam", type=float, help="prune the paths this far behind the best")
    add("--density", type=float, metavar="ARCS", help="prune to this many arcs for each word")
    add("--method", choices=METHODS, default="best", help="what to print (default: best)")
    add("--format", choices=["text", "json", "ctm"], default="text")
    add("--out", type=Path, metavar="DIR", help="save the new lattices, with their scales")
    add("--kaldi", type=Path, metavar="DIR", help="write Kaldi's lat.txt and words.txt")
    add("--picture", type=Path, metavar="FILE", help="draw the first lattice: .svg, .png, .dot...")
    options.add_tags(parser)


def run(args: argparse.Namespace) -> int:
    if args.beam is not None and not args.beam >= 0:
        raise CsasrError(f"--beam must be 0 or more, not {args.beam}.")
    check_llm_options(args)
    refs = read_utterances(args.ref) if args.ref else None
    if args.ref and not refs:
        raise CsasrError(f"{args.ref} holds no references. Write an id and its words on each line.")
    printer, faults = Printer(args, refs), list[CsasrError]()
    calls = _read_calls(args.calls) if args.calls else None
    rescorers = list(_rescorers(args))
    lattices: Pairs = _read(args, faults)
    with ExitStack() as stack:
        if args.llm:
            lattices = list(lattices)
            rescorers.append(stack.enter_context(open_llm(args, lattices)))
        lattices = tqdm(lattices, unit=" lattices", leave=False, disable=None)
        if refs:
            lattices = printer.noting_first_pass(renaming_references(refs, lattices))
        if rescorers:
            lattices = rescore(lattices, *rescorers, context=args.context, calls=calls)
        _write(_finished(settle_scales(lattices, refs, args), args, printer, faults), args)
    printer.report()
    for fault in faults:
        logger.error("csasr: %s", fault)
    return 1 if faults else 0


def _write(lattices: Pairs, args: argparse.Namespace) -> None:
    if args.out and args.kaldi:
        lattices = list(lattices)
    if args.out:
        write_lattices(args.out, lattices)
    if args.kaldi:
        write_kaldi_lattices(args.kaldi, lattices)
    deque(lattices, maxlen=0)


def _read(args: argparse.Namespace, faults: list[CsasrError]) -> Iterator[tuple[str, Lattice]]:
    source = args.source
    if (source / KALDI_FOLDER.header_name).is_file():
        source /= "lat.txt"
    if source.is_dir() or not source.exists():
        lattices = read_lattices(source)
    else:
        lattices = read_kaldi_lattices(source, args.words, args.frame_shift, faults.append)
    wanted = dict.fromkeys(args.id or (), False)
    for id, lattice in lattices:
        if id in wanted or not args.id:
            wanted[id] = True
            yield id, lattice
    faults += [CsasrError(f"{source} has no lattice '{id}'.") for id in wanted if not wanted[id]]


def _rescorers(args: argparse.Namespace) -> Iterator[Rescorer]:
    cached = not args.no_cache
    functions = [file_rescorer(spec, args.nbest, cached) for spec in args.function]
    if len({function.name for function in functions}) < len(functions):
        raise CsasrError("Two functions have one name, so one score would be lost. Rename one.")
    if args.classes and not args.lm:
        raise CsasrError("--class fills the model of --lm. Name one.")
    if args.lm:
        yield NgramRescorer(args.lm, classes=_read_classes(args))
    if args.add_lm:
        yield NgramRescorer(args.add_lm, name="ngram")
    if args.causal_lm:
        yield causal_lm_rescorer(args.causal_lm, args.nbest, cached)
    yield from functions


def _read_classes(args: argparse.Namespace) -> Classes:
    if not args.model:
        return read_classes(args.classes)
    model = open_model(args.model)
    return read_classes(args.classes, model.spelling, model.tokens.languages)


def _read_calls(path: Path) -> dict[str, str]:
    calls = {}
    for number, fields in enumerate(map(str.split, read_lines(path)), 1):
        if len(fields) == 1:
            raise CsasrError(f"{path}:{number}: each line must hold an id and then its call.")
        if fields:
            calls[fields[0]] = fields[1]
    return calls


def _finished(
    lattices: Pairs, args: argparse.Namespace, printer: Printer, faults: list[CsasrError]
) -> Iterator[tuple[str, Lattice]]:
    """Prune and print each lattice as it passes, and count them."""
    counts = Counter[str]()
    for id, lattice in lattices:
        if args.beam is not None:
            lattice = lattice.pruned(None, args.beam)
        if args.density is not None:
            lattice = thinned(lattice, args.density)
        if args.picture and not counts:
            from csasr.lattice.picture import DENSITY, write_picture

            write_picture(args.picture, lattice, args.density or DENSITY)
        try:
            printer.print(id, lattice)
        except CsasrError as error:
            faults.append(CsasrError(f"lattice '{id}': {error}"))
        counts.update(lattices=1, arcs=lattice.num_arcs, words=lattice.num_words)
        counts["oversized"] += lattice.oversized
        yield id, lattice
    if not counts:
        raise faults[0] if faults else CsasrError(f"{args.source} holds no lattices.")
    density = counts["arcs"] / max(1, counts["words"])
    logger.info(
        "Lattices: %d, with %.1f arcs a word, at %s", counts["lattices"], density, lattice.scales
    )
    report_oversized(str(args.source), counts["oversized"])
