"""Stage 6: tune the scales on dev, then decode every held-out set and keep its lattices."""

import logging
from dataclasses import asdict
from pathlib import Path

from csasr.data.cuts import read_cuts
from csasr.files import replacing
from csasr.graph.graph import Graph, save_scales
from csasr.lattice.files import read_lattices, write_lattices
from csasr.model.acoustic import AcousticModel
from csasr.recipe.config import RecipeConfig
from csasr.recipe.decoding import cached_scores, choose_decoder, decode_cuts
from csasr.recipe.transcripts import references, write_transcripts
from csasr.recipe.tuning import Sweep, middle_of_grid, sweep_scales, write_sweeps
from csasr.recipe.work_dir import WorkDir
from csasr.runtime.model_folder import Tuning
from csasr.search.greedy import greedy_search

logger = logging.getLogger(__name__)


def run(config: RecipeConfig, work: WorkDir) -> None:
    model, settings = AcousticModel.load(work.model), config.decode
    tokens = model.tokenizer.tokens
    cuts = {name: read_cuts(work.cuts, name) for name in work.held_out()}
    scores = {name: cached_scores(work, model, name, own) for name, own in cuts.items()}
    dev = references(cuts["dev"])

    def decode(method: str, graph: Path, prior_scales: list[float], folder: Path) -> Sweep:
        """Write one method's lattices and words. Return its best sweep on dev."""
        decoder = choose_decoder(Graph.load(graph, tokens), model, settings.search, settings.engine)
        sweeps = []
        # Lattices only hold paths that the search's scales favoured, so it starts in mid-grid.
        scales = middle_of_grid(settings)
        for prior_scale in prior_scales:
            lattices = decode_cuts(decoder, scores["dev"], scales, prior_scale, f"Tuning {method}")
            sweeps.append(sweep_scales(dict(lattices), dev, settings, prior_scale))
        sweeps.sort(key=lambda sweep: sweep.smoothed_mer)
        best = sweeps[0]
        logger.info("%s: %s", method, best)
        for name, own in scores.items():
            path = folder / name / f"{method}.lattices"
            write_lattices(path, decode_cuts(decoder, own, best.scales, best.prior_scale, name))
            words = ((id, lattice.best_path(best.scales)) for id, lattice in read_lattices(path))
            write_transcripts(folder / name / f"{method}.jsonl", words)
        write_sweeps(folder / f"{method}.tuning.json", sweeps)
        return best

    with replacing(work.decode) as folder:
        best = decode("1best", work.graph, settings.prior_scales, folder)
        fused = decode("shallow-fusion", work.token_graph, [best.prior_scale], folder)
        for name, own in scores.items():
            words = (
                (id, greedy_search(log_probs, tokens, model.info.frame_shift))
                for batch in own.batches(prior_scale=0)
                for id, log_probs in batch.items()
            )
            write_transcripts(folder / name / "ctc-greedy-search.jsonl", words)
    save_scales(work.graph, best.scales)
    save_scales(work.token_graph, fused.scales)
    tuning = Tuning(prior_scale=best.prior_scale, search=settings.search, **asdict(best.scales))
    with replacing(work.model.tuning_file) as new:
        new.write_text(tuning.model_dump_json(indent=1), encoding="utf-8")
