"""Stage 6: tune the scales on dev, then decode every held-out set and keep its lattices."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from csasr.cluster.workers import Workers
from csasr.data.cuts import read_cuts
from csasr.files import keeping_progress, replacing
from csasr.graph.build import build_token_graph
from csasr.graph.config import SearchConfig
from csasr.graph.graph import save_scales
from csasr.graph.scales import Scales
from csasr.lattice.files import write_lattices
from csasr.lattice.lattice import Lattice
from csasr.lattice.thinning import report_oversized
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.model.acoustic import AcousticModel
from csasr.recipe.baseline_methods import decode_baselines
from csasr.recipe.config import DecodeConfig, RecipeConfig
from csasr.recipe.decoding import AcousticScores, in_frames, scores_folder
from csasr.recipe.encoder_cache import load_model
from csasr.recipe.searches import Decoded, Search, Searcher, unload
from csasr.recipe.stamps import stage_folder
from csasr.recipe.transcripts import references, write_transcripts
from csasr.recipe.tuning import Trial, tune_search, write_trials
from csasr.recipe.work_dir import WorkDir
from csasr.report.heads import write_heads
from csasr.runtime.model_folder import ModelFolder, Tuning
from csasr.search.greedy import greedy_search
from csasr.text.hotwords import read_hotwords

logger = logging.getLogger(__name__)

# With no LM, the best path is never behind.
_NARROW = SearchConfig(search_beam=4, lattice_beam=2, max_active=50)


def run(config: RecipeConfig, work: WorkDir) -> None:
    with keeping_progress(work.decode) as progress, Workers(config.cluster) as workers:
        _run(config, work, workers, progress)
    unload()


def _run(config: RecipeConfig, work: WorkDir, workers: Workers, progress: Path) -> None:
    model, settings = load_model(work), config.decode
    methods, fused = settings.methods, None
    with stage_folder(work, work.decode) as folder:
        stage = _Stage(settings, work, model, folder, workers, progress)
        ours = Searcher(work.model.path, work.graph, settings.search, work=work.root)
        best = stage.tune("1best", ours, settings.prior_scales)
        stage.decode("1best", replace(ours, engine=settings.engine), best)
        listed = work.hotwords(config.score.hotwords)
        if listed and ("1best-hotwords" in methods or settings.has_llm):
            biased = replace(ours, hotwords=tuple(read_hotwords(listed)))
            stage.decode("1best-hotwords", biased, best)
        if "shallow-fusion" in methods:
            of_tokens = replace(ours, graph=work.token_graph)
            fused = stage.tune("shallow-fusion", of_tokens, [best.prior_scale])
            stage.decode("shallow-fusion", of_tokens, fused)
        if "ctc-decoding" in methods:
            stage.decode_without_lm(ours)
        if "ctc-greedy-search" in methods:
            stage.decode_greedily()
        stage.write_heads(work.model)
        if config.decode.has_baselines:
            decode_baselines(config, work, model, folder)
    save_scales(work.graph, best.winner.scales)
    if fused:
        save_scales(work.token_graph, fused.winner.scales)
    scales = best.winner.scales.to_json()
    tuning = Tuning(prior_scale=best.prior_scale, search=settings.search, **scales)
    with replacing(work.model.tuning_file) as new:
        new.write_text(tuning.model_dump_json(indent=1), encoding="utf-8")


class _Stage:
    """Each method writes `<set>/<method>.jsonl` in `folder`."""

    def __init__(
        self,
        settings: DecodeConfig,
        work: WorkDir,
        model: AcousticModel,
        folder: Path,
        workers: Workers,
        progress: Path,
    ) -> None:
        self._settings, self._folder = settings, folder
        self._workers, self._progress = workers, progress
        self.tokens, self._shift = model.tokenizer.tokens, model.info.frame_shift
        self._cuts = {name: list(read_cuts(work.cuts, name)) for name in work.held_out()}
        self._chunking = chunking = in_frames(settings.chunking, model)
        self._caches = {name: scores_folder(work, name, chunking) for name in self._cuts}
        self._scores = {
            name: AcousticScores(model, cuts, self._caches[name], chunking)
            for name, cuts in self._cuts.items()
        }

    def tune(self, method: str, ours: Searcher, prior_scales: list[float]) -> Trial:
        """Tuning uses our own search: it is faster, and `transcribe` is what gets the results."""

        def search(scales: Scales, prior_scale: float) -> Iterator[tuple[str, Lattice]]:
            return (own[:2] for own in self._search("dev", ours, scales, prior_scale))

        refs = references(self._cuts["dev"])
        best, trials = tune_search(search, refs, self._settings, prior_scales)
        logger.info("%s: %s", method, best)
        write_trials(self._folder / f"{method}.tuning.json", trials)
        return best

    def decode(self, method: str, searcher: Searcher, tuned: Trial) -> None:
        self._decode(method, searcher, tuned.winner.scales, tuned.prior_scale)

    def decode_without_lm(self, ours: Searcher) -> None:
        """Search the CTC topology alone: a graph of single tokens, whose LM has no weight."""
        symbols = [
            s for s, lang in zip(self.tokens.symbols, self.tokens.langs, strict=True) if lang
        ]
        graph = self._progress / "topology"
        build_token_graph(train_kneser_ney([symbols], 1), self.tokens).save(graph)
        searcher = replace(ours, graph=graph, search=_NARROW)
        self._decode("ctc-decoding", searcher, Scales(0, 0), prior_scale=0)

    def decode_greedily(self) -> None:
        for name, scores in self._scores.items():
            words = (
                (id, greedy_search(log_probs, self.tokens, self._shift))
                for batch in scores.batches(prior_scale=0)
                for id, log_probs in batch.items()
            )
            write_transcripts(self._folder / name / "ctc-greedy-search.jsonl", words)

    def write_heads(self, model: ModelFolder) -> None:
        for name, scores in self._scores.items():
            write_heads(self._folder / name, model, scores.heads())

    def _decode(self, method: str, searcher: Searcher, scales: Scales, prior_scale: float) -> None:
        for name in self._cuts:
            decoded = [*self._search(name, searcher, scales, prior_scale, self._settings.density)]
            write_lattices(self._folder / name / f"{method}.lattices", (own[:2] for own in decoded))
            if method in self._settings.methods:
                words = ((own.id, own.words) for own in decoded)
                write_transcripts(self._folder / name / f"{method}.jsonl", words)
            report_oversized(f"{method} on {name}", sum(own.lattice.oversized for own in decoded))

    def _search(
        self,
        name: str,
        searcher: Searcher,
        scales: Scales,
        prior_scale: float,
        density: float | None = None,
    ) -> Iterator[Decoded]:
        search = Search(searcher, scales, prior_scale, density, self._chunking, self._progress)
        return search.run(self._cuts[name], self._workers, name, self._caches[name])
