"""The scales of `csasr rescore`: given, read from a file, or tuned; and saved."""

import argparse
import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from csasr.errors import CsasrError
from csasr.files import read_text, replacing
from csasr.graph.graph import GRAPH_FOLDER, save_scales
from csasr.graph.scales import Scales
from csasr.lattice.calibration import calibrate
from csasr.lattice.lattice import HOTWORD, Lattice
from csasr.lattice.tuning import WORDS, tune_scales
from csasr.scoring.pairing import sample
from csasr.scoring.utterances import Utterance

logger = logging.getLogger(__name__)

_LLM_SCORES = frozenset({"llm", "llm_text"})
_RESCORED = "scales for a rescorer would not suit the graph's own search. Save them to a JSON file."


def add_scale_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("scales, by default those saved with the lattices").add_argument
    add("--ref", type=Path, metavar="FILE", help="references, to tune on and to score against")
    add("--no-tune", action="store_true", help="only score against them")
    add("--scales", type=Path, metavar="FILE", help="take these, and tune nothing")
    add("--lm-scale", type=float, help="fix the LM scale")
    add("--word-bonus", type=float, help="fix the word bonus")
    add(
        "--weight",
        type=_named_weight,
        action="append",
        default=[],
        metavar="NAME=W",
        help="fix another score's weight (default: 1); may be repeated",
    )
    add(
        "--save-scales",
        type=Path,
        metavar="PATH",
        help="write them to a JSON file, or make them the defaults of a graph folder",
    )


def settle_scales(
    pairs: Iterable[tuple[str, Lattice]],
    refs: Mapping[str, Utterance] | None,
    args: argparse.Namespace,
) -> Iterator[tuple[str, Lattice]]:
    """Yield each lattice with the scales that the options ask for. Tuning holds all in memory.

    Scales that weigh the LLM's scores are tuned on the lattices that it scored, and given only to
    those. One that it passed over keeps its own, but for the values that are fixed.
    """
    fixed = {"lm": args.lm_scale, WORDS: args.word_bonus, **dict(args.weight)}
    fixed = {name: value for name, value in fixed.items() if value is not None}
    chosen = _read_scales(args.scales) if args.scales else None
    if args.save_scales:
        _check_destination(args.save_scales, args)
    if (
        refs
        and not (args.no_tune or args.scales or args.llm_generate)
        and (lattices := dict(pairs))
    ):
        if not lattices.keys() & refs.keys():
            raise CsasrError(
                f"{args.ref}: no id is a lattice's. It has {sample(list(refs))}, and the lattices "
                f"{sample(list(lattices))}. Start each line with its utterance's id."
            )
        scored = {id: one for id, one in lattices.items() if _LLM_SCORES & one.scores.keys()}
        chosen, pairs = (
            _tuned(scored if scored or args.llm else lattices, refs, fixed),
            lattices.items(),
        )
    weighed = _LLM_SCORES & {*fixed, *(chosen.weights if chosen else ())}
    others = {name: value for name, value in fixed.items() if name not in _LLM_SCORES}
    last = None
    for id, lattice in pairs:
        if (args.llm or weighed) and not _LLM_SCORES & lattice.scores.keys():
            yield id, replace(lattice, scales=_with_fixed(lattice, None, others))
        else:
            last = replace(lattice, scales=_with_fixed(lattice, chosen, fixed))
            yield id, last
    if not last and weighed and not args.llm:
        raise CsasrError(
            f"No lattice has the score '{min(weighed)}'. Add --llm, or drop its weight."
        )
    if not last and args.llm and args.save_scales:
        raise CsasrError("The LLM scored no lattice, so it has no scales to save. Give it more.")
    if last and args.save_scales:
        _save(args.save_scales, last)


def _tuned(
    lattices: Mapping[str, Lattice], refs: Mapping[str, Utterance], fixed: Mapping[str, float]
) -> Scales | None:
    if not lattices.keys() & refs.keys():
        logger.warning("The LLM scored no lattice that has a reference, so nothing is tuned.")
        return None
    start = _with_fixed(next(iter(lattices.values())), None, fixed)
    tuned = tune_scales(lattices, refs, start, {name: (x, x) for name, x in fixed.items()})
    return calibrate(lattices, refs, tuned.scales)


def _named_weight(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name, float(value if name else "")
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"write '{text}' as NAME=0.5") from error


def _with_fixed(lattice: Lattice, chosen: Scales | None, fixed: Mapping[str, float]) -> Scales:
    scales = chosen or lattice.scales
    weights = {**scales.weights, **fixed}
    lm_scale, bonus = weights.pop("lm", scales.lm_scale), weights.pop(WORDS, scales.word_bonus)
    if unknown := weights.keys() - {HOTWORD, *lattice.scores}:
        raise CsasrError(
            f"There is a weight for '{min(unknown)}', but the lattices' scores are: "
            f"{', '.join(lattice.scores)}. Name its rescorer too, or drop the weight."
        )
    return replace(scales, lm_scale=lm_scale, word_bonus=bonus, weights=weights)


def _read_scales(path: Path) -> Scales:
    text = read_text(path)
    try:
        return Scales.from_json(json.loads(text))
    except json.JSONDecodeError as error:
        raise CsasrError(f"{path}:{error.lineno}: not JSON: {error.msg}.") from error
    except CsasrError as error:
        raise CsasrError(f"{path}: {error}") from error


def _check_destination(path: Path, args: argparse.Namespace) -> None:
    if path.is_file() and path.stat().st_size:
        try:
            _read_scales(path)
        except CsasrError as error:
            raise CsasrError(
                f"{path} holds no scales, and would be lost. Name a new file."
            ) from error
    if path.is_dir():
        GRAPH_FOLDER.read_header(path, {}, None)
        if args.lm or args.add_lm or args.causal_lm or args.function or args.llm:
            raise CsasrError(f"{path}: {_RESCORED}")


def _save(path: Path, lattice: Lattice) -> None:
    if not path.is_dir():
        with replacing(path) as partial:
            partial.write_text(json.dumps(lattice.scales.to_json(), indent=1) + "\n", "utf-8")
        return
    header = GRAPH_FOLDER.read_header(path, {"of_pieces": bool}, None)
    if header["token_digest"] != lattice.token_digest:
        raise CsasrError(f"{path} is another model's graph than made the lattices. Name that one.")
    if header["of_pieces"] != lattice.of_pieces:
        raise CsasrError(f"{path}: scales of words and of pieces differ. Name the lattices' graph.")
    if lattice.scores.keys() - {"am", "lm", HOTWORD}:
        raise CsasrError(f"{path}: {_RESCORED}")
    save_scales(path, lattice.scales)
