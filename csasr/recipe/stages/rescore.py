"""Stage 7: rescore the saved lattices with the larger LM."""

import logging
from collections.abc import Iterator

from csasr.data.cuts import read_cuts
from csasr.files import replacing
from csasr.lattice.files import read_lattices
from csasr.lattice.lattice import Lattice
from csasr.lattice.rescore import rescore_with_ngram
from csasr.lm.arpa import read_arpa
from csasr.recipe.config import RecipeConfig
from csasr.recipe.transcripts import references, write_transcripts
from csasr.recipe.tuning import sweep_scales, write_sweeps
from csasr.recipe.work_dir import WorkDir

logger = logging.getLogger(__name__)

METHOD = "whole-lattice-rescoring"


def run(config: RecipeConfig, work: WorkDir) -> None:
    lm = read_arpa(work.rescoring_lm_file)

    def rescored(name: str) -> Iterator[tuple[str, Lattice]]:
        for id, lattice in read_lattices(work.decode / name / "1best.lattices"):
            yield id, rescore_with_ngram(lattice, lm)

    dev = references(read_cuts(work.cuts, "dev"))
    best = sweep_scales(dict(rescored("dev")), dev, config.decode, work.model.tuning.prior_scale)
    logger.info("%s: %s", METHOD, best)
    with replacing(work.rescore) as folder:
        for name in work.held_out():
            words = ((id, lattice.best_path(best.scales)) for id, lattice in rescored(name))
            write_transcripts(folder / name / f"{METHOD}.jsonl", words)
        write_sweeps(folder / f"{METHOD}.tuning.json", [best])
