"""icefall's result files, so that its users' tools and habits carry over.

The figure that they call WER is MER here.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from csasr.files import replacing
from csasr.scoring.alignment import CORRECT, WILDCARD
from csasr.scoring.score import Scores

GAP = "*"


class Step(NamedTuple):
    """A reference word and the hypothesis word opposite. Either may be `GAP`."""

    ref: str
    hyp: str
    correct: bool


def write_results(folder: Path, set_name: str, results: Mapping[str, Scores]) -> None:
    """Write each `recogs-` and `errs-{set}-{method}.txt`, and one `wer-summary-{set}.txt`."""
    ranked = sorted(results.items(), key=lambda item: item[1].mer)
    summary = ["settings\tWER", *(f"{method}\t{scores.mer:.2f}" for method, scores in ranked)]
    files = {f"wer-summary-{set_name}.txt": iter(summary)}
    for method, scores in results.items():
        files[f"recogs-{set_name}-{method}.txt"] = _recogs(scores)
        files[f"errs-{set_name}-{method}.txt"] = _errs(scores)
    for name, lines in files.items():
        with replacing(folder / name) as path, path.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)


def aligned_steps(scores: Scores) -> Iterator[list[Step]]:
    """Yield each utterance's alignment. Unintelligible speech and what it took in are left out."""
    texts, alignment = scores.texts, scores.alignment
    outcomes, partners = alignment.outcomes.tolist(), alignment.partners.tolist()
    inserted = alignment.inserted.tolist()
    starts = texts.refs.bounds.tolist(), texts.hyps.bounds.tolist()
    for ref, hyp, ref_start, hyp_start in zip(
        texts.ref_words, texts.hyp_words, *starts, strict=False
    ):
        # Sorted by hypothesis position, with a deletion just after the last word before it.
        placed = [(j, Step(GAP, w, False)) for j, w in enumerate(hyp, hyp_start) if inserted[j]]
        last = hyp_start - 1
        for i, word in enumerate(ref, ref_start):
            last = max(last, partners[i])
            if outcomes[i] != WILDCARD:
                opposite = GAP if partners[i] < 0 else hyp[partners[i] - hyp_start]
                placed.append((last, Step(word, opposite, outcomes[i] == CORRECT)))
        yield [step for _, step in sorted(placed, key=lambda pair: pair[0])]


def _recogs(scores: Scores) -> Iterator[str]:
    pairing = scores.pairing
    for id, ref, hyp in zip(pairing.ids, pairing.refs, pairing.hyps, strict=True):
        yield f"{id}:\tref={list(ref.words)}"
        yield f"{id}:\thyp={list(hyp.words)}"


def _errs(scores: Scores) -> Iterator[str]:
    rate = scores.rates["mer"]
    correct = rate.words - rate.substitutions - rate.deletions
    yield f"%WER = {scores.mer:.2f}"
    yield (
        f"Errors: {rate.insertions} insertions, {rate.deletions} deletions, "
        f"{rate.substitutions} substitutions, over {rate.words} reference words ({correct} correct)"
    )
    yield (
        "Search below for sections starting with PER-UTT DETAILS:, SUBSTITUTIONS:, DELETIONS:, "
        "INSERTIONS:, PER-WORD STATS:"
    )
    yield "\nPER-UTT DETAILS: corr or (ref->hyp)  "
    counts = Counter[Step]()
    for id, steps in zip(scores.pairing.ids, aligned_steps(scores), strict=True):
        counts.update(steps)
        yield f"{id}:\t{_details(steps)}"
    errors = [(count, step) for step, count in counts.most_common() if not step.correct]
    yield "\nSUBSTITUTIONS: count ref -> hyp"
    yield from (f"{n}   {ref} -> {hyp}" for n, (ref, hyp, _) in errors if GAP not in (ref, hyp))
    yield "\nDELETIONS: count ref"
    yield from (f"{n}   {ref}" for n, (ref, hyp, _) in errors if hyp == GAP)
    yield "\nINSERTIONS: count hyp"
    yield from (f"{n}   {hyp}" for n, (ref, hyp, _) in errors if ref == GAP)
    yield "\nPER-WORD STATS: word  corr tot_errs count_in_ref count_in_hyp"
    yield from _word_stats(counts)


def _details(steps: list[Step]) -> str:
    """Return the words, with each run of errors as `(ref words->hyp words)`."""
    parts = []
    for correct, group in groupby(steps, key=lambda step: step.correct):
        run = list(group)
        ref = " ".join(step.ref for step in run if step.ref != GAP) or GAP
        hyp = " ".join(step.hyp for step in run if step.hyp != GAP) or GAP
        parts.append(ref if correct else f"({ref}->{hyp})")
    return " ".join(parts)


def _word_stats(counts: Counter[Step]) -> Iterator[str]:
    right, missed, wrongly_said = Counter[str](), Counter[str](), Counter[str]()
    for step, count in counts.items():
        if step.correct:
            right[step.ref] += count
        else:
            missed[step.ref] += count
            wrongly_said[step.hyp] += count
    errors = missed + wrongly_said
    for word in sorted({*right, *errors} - {GAP}, key=lambda word: (-errors[word], word)):
        in_ref, in_hyp = right[word] + missed[word], right[word] + wrongly_said[word]
        yield f"{word}   {right[word]} {errors[word]} {in_ref} {in_hyp}"
