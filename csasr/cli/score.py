"""`csasr score`: error rates of any recogniser's output."""

import argparse
import gc
import json
import logging
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from csasr.cores import garbage_collector_paused, usable_cores
from csasr.errors import CsasrError
from csasr.files import read_lines
from csasr.scoring.icefall import write_results
from csasr.scoring.pairing import Pairing, sample
from csasr.scoring.score import score
from csasr.scoring.summary import summary
from csasr.scoring.utterances import Utterance, read_utterances
from csasr.text.hotwords import read_hotwords

logger = logging.getLogger(__name__)

_WORTH_A_PROCESS = 20_000  # Utterances.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    formats = "Kaldi text, CTM, JSON lines, or a table with id and text columns"
    parser.add_argument("ref", type=Path, metavar="REF", help=f"the references: {formats}")
    parser.add_argument("hyp", type=Path, metavar="HYP", help="the hypotheses, in any of these")
    parser.add_argument(
        "--hotwords", type=Path, metavar="FILE", help="a phrase per line, for B-MER and U-MER"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--utt2spk", type=Path, metavar="FILE", help="the speakers, for intervals by speaker"
    )
    parser.add_argument(
        "--embedded", default="en", metavar="LANG", help="the language of PIER (default: en)"
    )
    parser.add_argument(
        "--results", type=Path, metavar="DIR", help="write icefall's recogs and errs files here"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the bootstrap (default: 0)")


def run(args: argparse.Namespace) -> int:
    if args.seed < 0:
        raise CsasrError(f"--seed {args.seed}: the seed can't be negative.")
    with garbage_collector_paused():
        hotwords = args.hotwords and [hotword.phrase for hotword in read_hotwords(args.hotwords)]
        refs, hyps = read_utterances(args.ref), read_utterances(args.hyp)
        if args.utt2spk:
            _add_speakers(refs, args.utt2spk)
        try:
            scores = score(refs, hyps, hotwords, args.embedded.lower(), args.seed)
        except CsasrError as error:
            raise CsasrError(f"{args.ref} and {args.hyp}: {error}") from error
        if len(refs) >= _WORTH_A_PROCESS and usable_cores() > 1:
            with ProcessPoolExecutor(1, get_context("spawn"), initializer=gc.disable) as pool:
                scores.start_tagging(pool)
        _report_leftovers(scores.pairing, args.ref, args.hyp)
        if args.results:
            write_results(args.results, args.ref.stem, {args.hyp.stem: scores})
        print(json.dumps(scores.to_json()) if args.json else summary(scores))
    return 0


def _add_speakers(refs: Mapping[str, Utterance], path: Path) -> None:
    speakers = {
        fields[0]: " ".join(fields[1:]) for fields in map(str.split, read_lines(path)) if fields
    }
    if unlisted := [id for id in refs if not speakers.get(id)]:
        raise CsasrError(f"{path}: no speaker for {sample(unlisted)}. Add 'id speaker' lines.")
    for id, ref in refs.items():
        ref.speaker = speakers[id]


def _report_leftovers(pairing: Pairing, ref: Path, hyp: Path) -> None:
    empty = [utterance.id for utterance in pairing.refs if not utterance.words]
    for path, ids, what in (
        (hyp, pairing.missing, "references with no hypothesis, scored as deletions"),
        (hyp, pairing.extra, "hypotheses with no reference, not scored"),
        (ref, empty, "empty references, where any word is an insertion"),
    ):
        if ids:
            logger.warning("%s: %s: %d (%s)", path, what, len(ids), sample(ids))
