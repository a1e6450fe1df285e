"""Stage 6's methods `monolingual` and `cascade`, tuned on dev as `1best` is."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lhotse import MonoCut
from pydantic import BaseModel

from csasr.baselines.cascade import Cascade, Clip, Monolingual, Routing
from csasr.baselines.runs import Segment, align_runs
from csasr.baselines.tuning import tune_routing
from csasr.data.cuts import load_samples, read_cuts
from csasr.graph.scales import Scales
from csasr.model.acoustic import AcousticModel
from csasr.recipe.baseline_models import load_cascade
from csasr.recipe.config import DecodeConfig, RecipeConfig
from csasr.recipe.decoding import decode_cuts
from csasr.recipe.transcripts import references, write_transcripts
from csasr.recipe.tuning import tune_search
from csasr.recipe.work_dir import WorkDir
from csasr.results import Transcript
from csasr.runtime.windows import LogProbs
from csasr.scoring.utterances import Utterance
from csasr.text.normalise import UNINTELLIGIBLE
from csasr.text.spoken import spoken_readings

logger = logging.getLogger(__name__)

TUNING_FILE = "baselines.json"
_CUTS_AT_ONCE = 64

_Pair = tuple[Clip, Segment, Utterance]


class BaselineTuning(BaseModel):
    """What won on dev.

    Attributes:
        scales: For each method and language, the search's scales and the prior scale.
        routings: Each one that was tried, with its dev MER. The first is the winner.
    """

    format_version: int = 1
    scales: dict[str, dict[str, tuple[Scales, float]]] = {}
    routings: list[tuple[Routing, float]] = []

    def apply(self, cascade: Cascade, method: str) -> Cascade:
        recognisers = dict(cascade.recognisers)
        for lang, (scales, prior_scale) in self.scales[method].items():
            recognisers[lang] = replace(recognisers[lang], scales=scales, prior_scale=prior_scale)
        return replace(cascade, recognisers=recognisers)


def decode_baselines(
    config: RecipeConfig, work: WorkDir, ours: AcousticModel, folder: Path
) -> None:
    """Write `<set>/<method>.jsonl` in `folder`, for those of the two that the config names."""
    untuned = load_cascade(config, work, ours)
    tuning = _tune(untuned, config, work, ours)
    (folder / TUNING_FILE).write_text(tuning.model_dump_json(indent=1), encoding="utf-8")
    routing = tuning.routings[0][0]
    for name in work.held_out():
        cuts = list(read_cuts(work.cuts, name))
        results: dict[str, list[Transcript]] = {
            method: [] for method in tuning.scales if method in config.decode.methods
        }
        for clips in _hear(untuned, cuts):
            for method, words in results.items():
                tuned, fresh = tuning.apply(untuned, method), [clip.afresh() for clip in clips]
                if method == "cascade":
                    words += tuned.transcribe(fresh, routing)
                else:
                    words += tuned.monolingual(fresh, routing.window)
        for method, words in results.items():
            pairs = zip((cut.id for cut in cuts), words, strict=True)
            write_transcripts(folder / name / f"{method}.jsonl", pairs)


def _hear(cascade: Cascade, cuts: Sequence[MonoCut]) -> Iterator[list[Clip]]:
    for start in range(0, len(cuts), _CUTS_AT_ONCE):
        yield cascade.hear([load_samples(cut) for cut in cuts[start : start + _CUTS_AT_ONCE]])


def _tune(
    cascade: Cascade, config: RecipeConfig, work: WorkDir, ours: AcousticModel
) -> BaselineTuning:
    """Tune each recogniser on its own stretches of dev, then the routing on all of dev."""
    dev = read_cuts(work.cuts, "dev")
    cuts = list(dev)[:: -(-len(dev) // config.baselines.tuning_cuts)]
    clips, by_id = [clip for batch in _hear(cascade, cuts) for clip in batch], references(dev)
    refs = [by_id[cut.id] for cut in cuts]
    tuning, stretches = BaselineTuning(), list(_stretches(ours, work, cuts, clips))
    tuning.scales["cascade"] = _tune_scales(cascade, stretches, config.decode)
    tuning.routings = list(tune_routing(tuning.apply(cascade, "cascade"), clips, refs).items())
    routing, mer = tuning.routings[0]
    logger.info("cascade: dev MER %.1f with %s", mer, routing)
    if "monolingual" in config.decode.methods:
        wholes = [
            (clip, Segment(cascade.language(clip, routing.window), 0, clip.frames), ref)
            for clip, ref in zip(clips, refs, strict=True)
            if clip.frames
        ]
        own = _tune_scales(cascade, wholes, config.decode)
        tuning.scales["monolingual"] = tuning.scales["cascade"] | own
    return tuning


def _stretches(
    ours: AcousticModel, work: WorkDir, cuts: Sequence[MonoCut], clips: Sequence[Clip]
) -> Iterator[_Pair]:
    spelling, usable = work.model.spelling, []
    for cut, clip in zip(cuts, clips, strict=True):
        readings = spoken_readings(cut.supervisions[0].text, spelling)
        words = [word for word, _ in readings[0]]
        if clip.frames and words and UNINTELLIGIBLE not in words:
            usable.append((clip, readings))
    found = align_runs(ours, [clip.features for clip, _ in usable], [own for _, own in usable])
    for (clip, _), runs in zip(usable, found, strict=True):
        for segment, run in zip(runs.segments, runs.words, strict=True) if runs else ():
            text = " ".join(word for word, _ in run)
            yield clip, segment.padded(1, 1, clip.frames), Utterance.from_text("", text)


def _tune_scales(
    cascade: Cascade, pairs: Sequence[_Pair], config: DecodeConfig
) -> dict[str, tuple[Scales, float]]:
    """A language with no words among the pairs is left out."""
    tuned = {}
    for lang, recogniser in cascade.recognisers.items():
        own = [pair for pair in pairs if pair[1].lang == lang]
        if any({*ref.words} - {UNINTELLIGIBLE} for *_, ref in own):
            scores = _Scores(recogniser, recogniser.log_probs([pair[:2] for pair in own]))
            refs = {str(index): ref for index, (*_, ref) in enumerate(own)}
            search = partial(decode_cuts, recogniser.decoder, scores, title="Tuning")
            best, _ = tune_search(search, refs, config, config.prior_scales)
            logger.info("Recogniser of %s: %s", lang, best)
            tuned[lang] = best.winner.scales, best.prior_scale
    return tuned


@dataclass(frozen=True)
class _Scores:
    recogniser: Monolingual
    log_probs: Sequence[LogProbs]

    def __len__(self) -> int:
        return len(self.log_probs)

    def batches(self, prior_scale: float) -> Iterator[dict[str, LogProbs]]:
        for index, own in enumerate(self.log_probs):
            yield {str(index): self.recogniser.model.search_scores(own, prior_scale)}
