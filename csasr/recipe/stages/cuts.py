"""Stage 1: validated 8 kHz cuts."""

import hashlib
import json
import logging

from lhotse import CutSet

from csasr.data.cuts import load_samples, read_cuts
from csasr.data.prepare import prepare
from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.recipe.config import RecipeConfig
from csasr.recipe.work_dir import WorkDir
from csasr.text.normalise import UNINTELLIGIBLE, normalise

logger = logging.getLogger(__name__)


def run(config: RecipeConfig, work: WorkDir) -> None:
    report = prepare(work.sources(), work.cuts, config.prepare)
    logger.info("%s", report.summary())
    for name in "dev", "test":
        if name not in report.sets:
            raise CsasrError(
                f"{work.sources()['train']}: no {name} set could be split from it. Give more "
                f"utterances and a prepare.{name}_fraction above 0, or set corpus.sets.{name}."
            )
    digests = {}
    for name in report.sets:
        cuts = read_cuts(work.cuts, name)
        if not any({*normalise(cut.supervisions[0].text)} - {UNINTELLIGIBLE} for cut in cuts):
            source = work.sources().get(name, work.sources()["train"])
            raise CsasrError(f"{source}: no transcript in the set '{name}' has a word. Add some.")
        digests[name] = _digest(cuts)
    with replacing(work.digests_file) as new:
        new.write_text(json.dumps(digests), encoding="utf-8")


def _digest(cuts: CutSet) -> str:
    """Hash the content alone, so that a moved corpus or a new test set never costs a training."""
    digest = hashlib.sha256()
    for cut in cuts:
        said = cut.supervisions[0]
        digest.update(repr((cut.id, said.text, said.speaker, said.custom.get("words"))).encode())
        digest.update(load_samples(cut).tobytes())
    return digest.hexdigest()[:16]
