"""Stage 7: the methods that start from the saved lattices."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from csasr.data.cuts import read_cuts
from csasr.graph.scales import Scales
from csasr.lattice.calibration import calibrate
from csasr.lattice.confusion import mbr_path
from csasr.lattice.files import read_lattices
from csasr.lattice.lattice import Lattice
from csasr.lattice.nbest import nbest, nbest_lattice
from csasr.lattice.oracle import oracle_path
from csasr.lattice.rescore import rescore_with_ngram
from csasr.lattice.thinning import report_oversized
from csasr.lattice.tuning import tune_scales
from csasr.lm.files import read_lm
from csasr.lm.ngram import NgramModel
from csasr.recipe.config import RecipeConfig
from csasr.recipe.stamps import stage_folder
from csasr.recipe.transcripts import references, write_transcripts
from csasr.recipe.tuning import Trial, limits_of, write_trials
from csasr.recipe.work_dir import WorkDir
from csasr.results import Transcript
from csasr.scoring.utterances import Utterance

logger = logging.getLogger(__name__)


class _SecondPass:
    """The larger LM, with scales that are tuned for it when it is first needed."""

    def __init__(self, config: RecipeConfig, work: WorkDir, folder: Path) -> None:
        self._config, self._work, self._folder = config, work, folder
        self.oversized = 0

    def best_path(self, lattice: Lattice) -> Transcript:
        rescored = rescore_with_ngram(lattice, self._lm)
        self.oversized += rescored.oversized and not lattice.oversized
        return rescored.best_path(self._scales)

    @cached_property
    def _lm(self) -> NgramModel:
        return read_lm(self._work.rescoring_lm_file)

    @cached_property
    def _scales(self) -> Scales:
        work, first = self._work, self._work.model.tuning
        refs = references(read_cuts(work.cuts, "dev"))
        saved = read_lattices(work.lattices("dev"))
        lattices = {id: rescore_with_ngram(lattice, self._lm) for id, lattice in saved}
        tuned = tune_scales(lattices, refs, first.scales, limits_of(self._config.decode))
        scales = calibrate(lattices, refs, tuned.scales)
        trial = Trial(first.prior_scale, first.scales, replace(tuned, scales=scales))
        logger.info("Rescoring: %s", trial)
        write_trials(self._folder / "rescoring.tuning.json", [trial])
        return scales


@dataclass
class _Case:
    lattice: Lattice
    ref: Utterance
    num_paths: int
    second_pass: _SecondPass

    @cached_property
    def paths(self) -> Lattice:
        return nbest_lattice(nbest(self.lattice, n=self.num_paths))


_METHODS: dict[str, Callable[[_Case], Transcript]] = {
    "nbest": lambda case: case.paths.best_path(),
    "nbest-rescoring": lambda case: case.second_pass.best_path(case.paths),
    "whole-lattice-rescoring": lambda case: case.second_pass.best_path(case.lattice),
    "mbr": lambda case: mbr_path(case.lattice),
    "nbest-oracle": lambda case: oracle_path(case.paths, case.ref.words),
    "lattice-oracle": lambda case: oracle_path(case.lattice, case.ref.words),
}


def run(config: RecipeConfig, work: WorkDir) -> None:
    with stage_folder(work, work.rescore) as folder:
        second_pass = _SecondPass(config, work, folder)
        for name in work.held_out():
            refs = references(read_cuts(work.cuts, name))
            results: dict[str, dict[str, Transcript]] = {
                method: {} for method in config.decode.methods if method in _METHODS
            }
            for id, lattice in read_lattices(work.lattices(name)):
                case = _Case(lattice, refs[id], config.decode.num_paths, second_pass)
                for method, words in results.items():
                    words[id] = _METHODS[method](case)
            for method, words in results.items():
                write_transcripts(folder / name / f"{method}.jsonl", words.items())
        report_oversized("Rescoring", second_pass.oversized)
        if config.decode.has_llm:
            from csasr.recipe.llm_methods import decode_with_llm  # It imports transformers.

            decode_with_llm(config, work, folder)
