"""Stage 6: tune the scales on dev, then decode every held-out set and keep its lattices."""

import logging
from pathlib import Path

from csasr.data.cuts import read_cuts
from csasr.files import replacing
from csasr.graph.build import build_token_graph
from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph, save_scales
from csasr.graph.scales import Scales
from csasr.hotwords.bias import compile_hotwords
from csasr.lattice.files import write_lattices
from csasr.lattice.thinning import report_oversized, thinned
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.model.acoustic import AcousticModel
from csasr.recipe.baseline_methods import decode_baselines
from csasr.recipe.config import DecodeConfig, RecipeConfig
from csasr.recipe.decoding import (
    BiasedDecoder,
    LatticeDecoder,
    cached_scores,
    choose_decoder,
    decode_cuts,
    in_frames,
)
from csasr.recipe.encoder_cache import load_model
from csasr.recipe.transcripts import references, write_transcripts
from csasr.recipe.tuning import Trial, tune_search, write_trials
from csasr.recipe.work_dir import WorkDir
from csasr.report.heads import write_heads
from csasr.runtime.model_folder import ModelFolder, Tuning
from csasr.search.decoder import Decoder
from csasr.search.greedy import greedy_search

logger = logging.getLogger(__name__)

# With no LM, the best path is never behind.
_NARROW = SearchConfig(search_beam=4, lattice_beam=2, max_active=50)


def run(config: RecipeConfig, work: WorkDir) -> None:
    model, settings = load_model(work), config.decode
    methods, fused = settings.methods, None
    with replacing(work.decode) as folder:
        folder.mkdir()
        stage = _Stage(settings, work, model, folder)
        ours = stage.own_search(Graph.load(work.graph, stage.tokens))
        best = stage.tune("1best", ours, settings.prior_scales)
        stage.decode(
            "1best", choose_decoder(ours.graph, model, settings.search, settings.engine), best
        )
        if "1best-hotwords" in methods and (listed := work.hotwords(config.score.hotwords)):
            biased = BiasedDecoder(ours, compile_hotwords(listed, work.model))
            stage.decode("1best-hotwords", biased, best)
        if "shallow-fusion" in methods:
            ours = stage.own_search(Graph.load(work.token_graph, stage.tokens))
            fused = stage.tune("shallow-fusion", ours, [best.prior_scale])
            stage.decode("shallow-fusion", ours, fused)
        if "ctc-decoding" in methods:
            stage.decode_without_lm()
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
        self, settings: DecodeConfig, work: WorkDir, model: AcousticModel, folder: Path
    ) -> None:
        self._settings, self._folder = settings, folder
        self.tokens, self._shift = model.tokenizer.tokens, model.info.frame_shift
        cuts = {name: read_cuts(work.cuts, name) for name in work.held_out()}
        chunking = in_frames(settings.chunking, model)
        self._scores = {
            name: cached_scores(work, model, name, own, chunking) for name, own in cuts.items()
        }
        self._refs = references(cuts["dev"])

    def own_search(self, graph: Graph) -> Decoder:
        return Decoder(graph, self.tokens, self._settings.search, self._shift)

    def tune(self, method: str, ours: Decoder, prior_scales: list[float]) -> Trial:
        """Tuning uses our own search: it is faster, and `transcribe` is what gets the results."""
        dev = self._scores["dev"]
        best, trials = tune_search(ours, dev, self._refs, self._settings, prior_scales)
        logger.info("%s: %s", method, best)
        write_trials(self._folder / f"{method}.tuning.json", trials)
        return best

    def decode(self, method: str, decoder: LatticeDecoder, tuned: Trial) -> None:
        self._decode(method, decoder, tuned.winner.scales, tuned.prior_scale)

    def decode_without_lm(self) -> None:
        """Search the CTC topology alone: a graph of single tokens, whose LM has no weight."""
        symbols = [
            s for s, lang in zip(self.tokens.symbols, self.tokens.langs, strict=True) if lang
        ]
        graph = build_token_graph(train_kneser_ney([symbols], 1), self.tokens)
        decoder = Decoder(graph, self.tokens, _NARROW, self._shift)
        self._decode("ctc-decoding", decoder, Scales(0, 0), prior_scale=0)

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

    def _decode(
        self, method: str, decoder: LatticeDecoder, scales: Scales, prior_scale: float
    ) -> None:
        for name, scores in self._scores.items():
            words, kept = {}, {}
            for id, lattice in decode_cuts(decoder, scores, scales, prior_scale, name):
                words[id], kept[id] = lattice.best_path(), thinned(lattice, self._settings.density)
            write_lattices(self._folder / name / f"{method}.lattices", kept)
            if method in self._settings.methods:
                write_transcripts(self._folder / name / f"{method}.jsonl", words.items())
            report_oversized(f"{method} on {name}", sum(own.oversized for own in kept.values()))
