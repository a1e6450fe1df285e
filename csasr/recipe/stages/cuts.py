"""Stage 1: validated 8 kHz cuts."""

import hashlib
import json
import logging
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from lhotse import MonoCut

from csasr.batching import batched
from csasr.cluster.workers import Workers
from csasr.data.cuts import load_samples, read_texts, stream_cuts
from csasr.data.prepare import prepare
from csasr.data.report import PrepareReport
from csasr.errors import CsasrError
from csasr.recipe.config import RecipeConfig
from csasr.recipe.work_dir import WorkDir
from csasr.text.normalise import UNINTELLIGIBLE, normalise

logger = logging.getLogger(__name__)

_CUTS_IN_A_HASH = 1000


def run(config: RecipeConfig, work: WorkDir) -> None:
    with Workers(config.cluster) as workers:
        finish = partial(_finish, work, workers)
        prepare(work.sources(), work.cuts, config.prepare, workers=workers, finish=finish)


def _finish(work: WorkDir, workers: Workers, folder: Path, report: PrepareReport) -> None:
    logger.info("%s", report.summary())
    for name in "dev", "test":
        if name not in report.sets:
            raise CsasrError(
                f"{work.sources()['train']}: no {name} set could be split from it. Give more "
                f"utterances and a prepare.{name}_fraction above 0, or set corpus.sets.{name}."
            )
    digests = {}
    for name in report.sets:
        if not any({*normalise(text)} - {UNINTELLIGIBLE} for text in read_texts(folder, name)):
            source = work.sources().get(name, work.sources()["train"])
            raise CsasrError(f"{source}: no transcript in the set '{name}' has a word. Add some.")
        digests[name] = _digest(stream_cuts(folder, name), workers)
    (folder / work.digests_file.name).write_text(json.dumps(digests), encoding="utf-8")


def _digest(cuts: Iterable[MonoCut], workers: Workers) -> str:
    """Hash the content alone, so that a moved corpus or a new test set never costs a training."""
    parts = workers.map(_hash, batched(cuts, _CUTS_IN_A_HASH))
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def _hash(cuts: Sequence[MonoCut]) -> bytes:
    digest = hashlib.sha256()
    for cut in cuts:
        said = cut.supervisions[0]
        digest.update(repr((cut.id, said.text, said.speaker, said.custom.get("words"))).encode())
        digest.update(load_samples(cut).tobytes())
    return digest.digest()
