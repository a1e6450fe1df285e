"""The index from which a report is made: each set's clips, and each method's files."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from lhotse import CutSet

from csasr.baselines.config import BASELINE_METHODS
from csasr.data.cuts import load_samples
from csasr.files import read_text
from csasr.recipe.config import RecipeConfig
from csasr.recipe.work_dir import WorkDir
from csasr.report.heads import HEADS_FILE
from csasr.report.run import Clip, HeldOutSet, Index, Method
from csasr.report.snr import estimate_snr
from csasr.scoring.score import Scores
from csasr.scoring.utterances import Utterance


def index_run(config: RecipeConfig, work: WorkDir, sets: dict[str, HeldOutSet]) -> Index:
    epochs = json.loads(read_text(work.model.path / "training.json"))["epochs"]
    return Index(sets=sets, epochs=epochs, settings=config.model_dump(mode="json"))


def index_set(
    work: WorkDir, cuts: CutSet, refs: Mapping[str, Utterance], scores: Mapping[Path, Scores]
) -> HeldOutSet:
    """Describe a set, given the scores of each file of hypotheses.

    SNRs are estimated only if the corpus gives none, so that the two kinds are never mixed.
    """
    estimated = not any("snr_db" in cut.supervisions[0].custom for cut in cuts)
    clips, root = {}, work.root.resolve()
    for cut in cuts:
        known = cut.supervisions[0].custom
        clips[cut.id] = Clip(
            reference=refs[cut.id],
            audio=os.path.relpath(cut.recording.sources[0].source, root),
            seconds=cut.duration,
            snr_db=estimate_snr(load_samples(cut)) if estimated else known.get("snr_db"),
            codec=known.get("codec"),
        )
    methods = {path.stem: _method(work, path, own) for path, own in scores.items()}
    return HeldOutSet(clips=clips, snr_is_estimated=estimated, methods=methods)


def _method(work: WorkDir, hypotheses: Path, scores: Scores) -> Method:
    def if_present(path: Path) -> str | None:
        return str(path.relative_to(work.root)) if path.exists() else None

    name, ours = hypotheses.parent.name, hypotheses.stem not in BASELINE_METHODS
    second_pass = ours and hypotheses.is_relative_to(work.rescore)
    return Method(
        hypotheses=str(hypotheses.relative_to(work.root)),
        lattices=if_present(
            work.lattices(name) if second_pass else hypotheses.with_suffix(".lattices")
        ),
        heads=if_present(work.decode / name / HEADS_FILE) if ours else None,
        rates={key: rate.percent for key, rate in scores.rates.items()},
    )
