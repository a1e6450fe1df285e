"""Score each arm's hypotheses, and compare them with those of the arm that it is against."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import mean

from csasr.data.cuts import read_cuts
from csasr.data.store import REPORT_FILE
from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.recipe.transcripts import references
from csasr.scoring.comparison import Estimate, mean_rate, paired
from csasr.scoring.score import Scores, score
from csasr.scoring.utterances import Utterance, read_utterances
from csasr.study.arms import Arm, Run
from csasr.text.tagger import tag_words

ERROR_RATES = "mer", "switch_mer"
_ACCURACIES = "correct_language_accuracy", "homograph_language_accuracy"
_MAX_SNRS = 8  # More are a range that was drawn from, and no conditions.


@dataclass(frozen=True)
class Measure:
    """A mean over seeds in percent, each seed's own, and the mean beside another arm's."""

    mean: Estimate
    seeds: list[float | None]
    difference: Estimate | None = None
    ratio: Estimate | None = None


@dataclass(frozen=True)
class SetResult:
    words: int
    measures: dict[str, Measure]
    switch_time_error: float | None  # The mean over seeds of the median, in seconds.
    by_snr: dict[float, dict[str, Measure]]


@dataclass(frozen=True)
class ArmResult:
    method: str
    against: str | None
    seeds: list[int]
    train_hours: float
    sets: dict[str, SetResult]


_ScoredSet = dict[float | None, list[Scores]]  # Each seed's scores, by SNR. None is the whole set.


def measure_arms(arms: Sequence[Arm]) -> dict[str, ArmResult]:
    """Return the results of finished arms, on every held-out set but the `dev` that tuned them."""
    scored = {
        arm.name: {name: _score(arm, name) for name in arm.runs[0].work.held_out() if name != "dev"}
        for arm in arms
    }
    results = {}
    for arm in arms:
        others = scored.get(arm.against or "", {})
        sets = {
            name: _set_result(own, others.get(name, {})) for name, own in scored[arm.name].items()
        }
        report = json.loads(read_text(arm.runs[0].work.cuts / REPORT_FILE))
        hours = report["sets"]["train"]["seconds"] / 3600
        seeds = [run.seed for run in arm.runs]
        results[arm.name] = ArmResult(arm.method, arm.against, seeds, hours, sets)
    return results


def _score(arm: Arm, name: str) -> _ScoredSet:
    cuts = read_cuts(arm.runs[0].work.cuts, name)
    refs, hyps = references(cuts), [_hypotheses(run, name, arm.method) for run in arm.runs]
    scored: _ScoredSet = {None: [score(refs, own) for own in hyps]}
    snrs = {cut.id: cut.supervisions[0].custom.get("snr_db") for cut in cuts}
    levels = sorted(set(snrs.values()) - {None})
    for level in levels if 1 < len(levels) <= _MAX_SNRS else ():
        chosen = {id: ref for id, ref in refs.items() if snrs[id] == level}
        scored[level] = [score(chosen, own) for own in hyps]
    return scored


def _hypotheses(run: Run, name: str, method: str) -> Mapping[str, Utterance]:
    files = (stage / name / f"{method}.jsonl" for stage in (run.work.decode, run.work.rescore))
    if not (path := next((path for path in files if path.exists()), None)):
        raise CsasrError(f"{run.work.root}: {method} gave no output. Give the arm another method.")
    hyps = read_utterances(path)
    if run.config.text.joint:  # Its pieces tell no language, so that is left to the tagger.
        return {id: replace(hyp, languages=tag_words(hyp.words)) for id, hyp in hyps.items()}
    return hyps


def _set_result(ours: _ScoredSet, theirs: _ScoredSet) -> SetResult:
    measures = {
        level: {name: _measure(runs, theirs.get(level), name) for name in ERROR_RATES}
        for level, runs in ours.items()
    }
    whole = ours[None]
    accuracies = {name: _measure(whole, None, name) for name in _ACCURACIES}
    times = [error for own in whole if (error := own.switch_time_error) is not None]
    return SetResult(
        words=whole[0].rates["mer"].words,
        measures=measures[None] | accuracies,
        switch_time_error=mean(times) if len(times) == len(whole) else None,
        by_snr={level: own for level, own in measures.items() if level is not None},
    )


def _measure(runs: list[Scores], others: list[Scores] | None, name: str) -> Measure:
    """An arm with other utterances than the one that it is against has no comparison."""
    comparable = others and others[0].pairing.ids == runs[0].pairing.ids
    comparison = paired(runs, others, name) if others and comparable else ()
    return Measure(mean_rate(runs, name), [own.tallies[name].percent for own in runs], *comparison)
