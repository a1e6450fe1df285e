"""`csasr lm train | mix | prune | perplexity`."""

import argparse
import json
import logging
from dataclasses import asdict
from pathlib import Path

from csasr.errors import CsasrError
from csasr.lm.class_lists import class_tag
from csasr.lm.classes import class_tags
from csasr.lm.corpus import (
    intelligible_runs,
    read_sentences,
    read_stream,
    read_verbatim,
    read_vocabulary,
    read_words,
)
from csasr.lm.files import is_lm, read_lm, write_lm
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.mix import fit_weights, mix
from csasr.lm.ngram import NgramModel
from csasr.lm.perplexity import Perplexity, perplexity
from csasr.lm.prune import prune, prune_to_size
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import spoken_words
from csasr.text.tagger import tag_words

logger = logging.getLogger(__name__)

_TEXT_HELP = "UTF-8 text, a sentence to a line"
_LM_HELP = "an ARPA model, plain or .gz, or one saved as .npz"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, summary, add, action in [
        ("train", "Train a modified Kneser-Ney model on text.", _add_train, _train),
        ("mix", "Interpolate models into one.", _add_mix, _mix),
        ("prune", "Drop the n-grams that matter least.", _add_prune, _prune),
        ("perplexity", "Measure a model on text.", _add_perplexity, _perplexity),
    ]:
        command = actions.add_parser(name, help=summary, description=summary)
        add(command)
        command.set_defaults(action=action)


def run(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _add_train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", type=Path, metavar="TEXT", help=_TEXT_HELP)
    _add_out(parser)
    parser.add_argument("--order", type=int, default=3, metavar="N", help="default: 3")
    parser.add_argument(
        "--vocabulary",
        type=Path,
        metavar="FILE",
        help="more words, one to a line, each perhaps with a tab and a weight",
    )
    parser.add_argument(
        "--class",
        dest="classes",
        action="append",
        default=[],
        metavar="NAME",
        help="keep <NAME> as a word, for `csasr graph --class` to fill from a list",
    )
    _add_text_options(parser)


def _train(args: argparse.Namespace) -> None:
    _check_out(args.out)
    spelling, guide = _spelling(args)
    tags = [class_tag(name.partition("=")[0]) for name in args.classes]

    def spoken(text: str) -> list[str]:
        return [word for run in intelligible_runs(spoken_words(text, spelling)) for word, _ in run]

    split = str.split if args.verbatim else spoken
    vocabulary = read_vocabulary(args.vocabulary, split) if args.vocabulary else {}
    words = (
        read_words(args.text, spelling, tags, guide)
        if spelling
        else read_stream(args.text, tags, args.verbatim)
    )
    model = train_kneser_ney(words, args.order, vocabulary)
    if unused := [tag for tag in tags if tag not in model.ids]:
        raise CsasrError(f"The text never uses {unused[0]}. Write it where a member is said.")
    _save(model, args.out)


def _add_mix(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lms", nargs="+", type=Path, metavar="LM", help=_LM_HELP)
    _add_out(parser)
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument(
        "--dev", nargs="+", type=Path, metavar="TEXT", help="held-out text to fit the weights on"
    )
    weights.add_argument(
        "--weights", nargs="+", type=float, metavar="W", help="one for each model; default: equal"
    )
    _add_text_options(parser)


def _mix(args: argparse.Namespace) -> None:
    _check_out(args.out)
    spelling, guide = _spelling(args)
    models = [read_lm(path) for path in args.lms]
    if args.dev:
        tags = {tag for model in models for tag in class_tags(model.words)}
        dev = (
            read_verbatim(args.dev)
            if args.verbatim
            else read_words(args.dev, spelling, tags, guide)
        )
        weights = fit_weights(models, dev)
    else:
        weights = args.weights or [1.0] * len(models)
    _save(mix(models, weights), args.out)
    for path, weight in zip(args.lms, weights, strict=True):
        print(f"{weight / sum(weights):.4f}\t{path}")


def _add_prune(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lm", type=Path, metavar="LM", help=_LM_HELP)
    _add_out(parser)
    limit = parser.add_mutually_exclusive_group()
    limit.add_argument(
        "--threshold",
        type=float,
        default=1e-7,
        metavar="T",
        help="drop an n-gram if that raises perplexity by less than this fraction; default: 1e-7",
    )
    limit.add_argument("--max-ngrams", type=int, metavar="N", help="keep at most this many")


def _prune(args: argparse.Namespace) -> None:
    _check_out(args.out)
    model = read_lm(args.lm)
    logger.info("%s: %s", args.lm, _describe(model))
    if args.max_ngrams is None:
        _save(prune(model, args.threshold), args.out)
    else:
        _save(prune_to_size(model, args.max_ngrams), args.out)


def _add_perplexity(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lm", type=Path, metavar="LM", help=_LM_HELP)
    parser.add_argument("text", nargs="+", type=Path, metavar="TEXT", help=_TEXT_HELP)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    _add_text_options(parser)


def _perplexity(args: argparse.Namespace) -> None:
    spelling, guide = _spelling(args)
    model = read_lm(args.lm)
    if args.verbatim:
        result = perplexity(model, map(_with_languages, read_verbatim(args.text)))
    else:
        result = perplexity(
            model, read_sentences(args.text, spelling, class_tags(model.words), guide)
        )
    print(json.dumps(asdict(result)) if args.json else _report(result))
    if result.oovs > result.words / 2:
        logger.warning(
            "Most words are unknown to the model. If it is in another script, give --model or "
            "--spelling; if its words are not normalised, give --verbatim."
        )


def _add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        required=True,
        type=Path,
        metavar="FILE",
        help="the ARPA file; .gz compresses it, and .npz is a form that csasr loads faster",
    )


def _add_text_options(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--model", metavar="DIR", help="spell Hindi as this model does")
    choice.add_argument("--spelling", type=Path, metavar="FILE", help="or as this table does")
    choice.add_argument(
        "--verbatim", action="store_true", help="only split at white space: do not normalise"
    )


def _spelling(args: argparse.Namespace) -> tuple[SpellingTable | None, NgramModel | None]:
    """Return the table to spell Hindi with, and the LM that tells a word's meanings apart."""
    if not args.model:
        return SpellingTable.read(args.spelling) if args.spelling else None, None
    from csasr.runtime.named_models import open_model

    model = open_model(args.model)
    if not model.spelling_file.is_file():
        raise CsasrError(f"{args.model} has no spelling.tsv. Name a model folder, as exp/model.")
    return model.spelling, read_lm(model.lm_file) if model.lm_file.is_file() else None


def _with_languages(words: list[str]) -> list[tuple[str, str]]:
    return list(zip(words, tag_words([word.lower() for word in words]), strict=True))


def _check_out(path: Path) -> None:
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_lm(path))):
        raise CsasrError(f"{path} exists and is not an ARPA model. Name another file for --out.")


def _save(model: NgramModel, path: Path) -> None:
    write_lm(model, path)
    logger.info("Wrote %s: %s", path, _describe(model))


def _describe(model: NgramModel) -> str:
    return ", ".join(f"{count:,} {order}-grams" for order, count in enumerate(model.counts, 1))


def _report(result: Perplexity) -> str:
    rows = {
        "perplexity": result.perplexity,
        "perplexity with OOVs": result.perplexity_with_oovs,
        "perplexity at switches": result.switch_perplexity,
    }
    lines = [f"{name:24}{'-' if value is None else f'{value:.2f}'}" for name, value in rows.items()]
    lines += [
        f"{'sentences':24}{result.sentences}",
        f"{'words':24}{result.words}, of which {result.oovs} OOV",
        f"{'switches':24}{result.switches}, of which {result.switch_oovs} OOV",
    ]
    return "\n".join(lines)
