"""What `csasr rescore` prints of each lattice, and its scores against references."""

import argparse
import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from csasr.errors import CsasrError
from csasr.lattice.calibration import calibration_error
from csasr.lattice.confusion import confusion_network, mbr_path
from csasr.lattice.lattice import Lattice
from csasr.lattice.nbest import nbest, nbest_lattice
from csasr.lattice.oracle import oracle_path
from csasr.recognizer.formats import ctm_lines
from csasr.results import Transcript, Word
from csasr.scoring.pairing import sample
from csasr.scoring.score import score
from csasr.scoring.summary import summary
from csasr.scoring.utterances import Utterance

logger = logging.getLogger(__name__)

METHODS = ("best", "mbr", "nbest", "confusion", "oracle", "nbest-oracle")
_WORTH_PRINTING = 0.0005


class Printer:
    def __init__(self, args: argparse.Namespace, refs: Mapping[str, Utterance] | None) -> None:
        if args.method.endswith("oracle") and refs is None:
            raise CsasrError(f"--method {args.method} needs the references: add --ref FILE.")
        if args.method in ("nbest", "confusion") and args.format == "ctm":
            raise CsasrError(f"CTM can't hold rivals. Use text or JSON for --method {args.method}.")
        self._args, self._refs = args, refs
        self._results: dict[str, Transcript] = {}
        self._without_reference: list[str] = []
        self._first_pass: dict[str, Utterance] = {}

    def noting_first_pass(
        self, lattices: Iterable[tuple[str, Lattice]]
    ) -> Iterator[tuple[str, Lattice]]:
        """Pass the lattices on, and keep their best paths as the baseline of the report."""
        for id, lattice in lattices:
            self._first_pass[id] = Utterance.from_text(id, lattice.path_text(lattice.best_arcs()))
            yield id, lattice

    def print(self, id: str, lattice: Lattice) -> None:
        rivals = {"nbest": self._nbest, "confusion": self._confusion}.get(self._args.method)
        transcript = self._transcript(id, lattice)
        for line in rivals(id, lattice) if rivals else self._single(id, transcript):
            print(line)
        if self._refs is not None and id in self._refs:
            self._results[id] = transcript
        elif self._refs is not None:
            self._without_reference.append(id)

    def report(self) -> None:
        """Log the scores of what was printed: of rivals, the first."""
        if self._refs is None:
            return
        refs = self._refs
        if self._args.id:
            refs = {id: refs[id] for id in self._results}
        for ids, what in (
            (self._without_reference, "lattices with no reference, not scored"),
            ([id for id in refs if id not in self._results], "references with no lattice, counted"),
        ):
            if ids:
                logger.warning("%s: %s: %d (%s)", self._args.ref, what, len(ids), sample(ids))
        if self._results:
            hyps = {id: Utterance.from_transcript(id, own) for id, own in self._results.items()}
            scores, before = score(refs, hyps), score(refs, self._first_pass).mer
            logger.info("%s\nMER went from %.2f to %.2f", summary(scores), before, scores.mer)
            error = calibration_error([*self._results.values()], [refs[id] for id in hyps])
            logger.info("Expected calibration error: %.3f", error)

    def _transcript(self, id: str, lattice: Lattice) -> Transcript:
        method = self._args.method
        if method in ("mbr", "confusion"):
            return mbr_path(lattice)
        if method in ("best", "nbest"):
            return lattice.best_path()
        if not self._refs or id not in self._refs:
            raise CsasrError(f"{self._args.ref} has no reference for it, so it has no oracle.")
        if method == "nbest-oracle":
            lattice = nbest_lattice(nbest(lattice, n=self._args.nbest))
        return oracle_path(lattice, self._refs[id].words)

    def _single(self, id: str, transcript: Transcript, **more: Any) -> Iterator[str]:
        if self._args.format == "ctm":
            yield from ctm_lines(id, 0, transcript)
        elif self._args.format == "json":
            yield _json({"id": id, **more, **transcript.to_json(self._args.tags)})
        else:
            yield f"{id} {transcript.tagged_text if self._args.tags else transcript.text}".rstrip()

    def _nbest(self, id: str, lattice: Lattice) -> Iterator[str]:
        for rank, hypothesis in enumerate(nbest(lattice, n=self._args.nbest), 1):
            scores = {name: round(value, 4) for name, value in hypothesis.scores.items()}
            more = {"rank": rank, "total": round(hypothesis.total, 4), "scores": scores}
            name = id if self._args.format == "json" else f"{id}-{rank}"
            yield from self._single(name, hypothesis.transcript, **more)

    def _confusion(self, id: str, lattice: Lattice) -> Iterator[str]:
        slots = [
            [word for word in slot if word.conf >= _WORTH_PRINTING or word is slot[0]]
            for slot in confusion_network(lattice)
        ]
        slots = [slot for slot in slots if any(word.word for word in slot)]
        if self._args.format == "json":
            rows = [Transcript(tuple(slot)).to_json()["words"] for slot in slots]
            yield _json({"id": id, "slots": rows})
        else:
            yield " ".join([id, *map(_bracketed, slots)])


def _bracketed(slot: list[Word]) -> str:
    return " ".join(["[", *(f"{word.word or '<eps>'} {word.conf:.3f}" for word in slot), "]"])


def _json(row: Mapping[str, Any]) -> str:
    return json.dumps(row, ensure_ascii=False)
