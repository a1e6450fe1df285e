"""The utterances that are shown one by one: their audio, aligned words, languages and lattices."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from csasr.audio.reading import SAMPLE_RATE, AudioError, read_audio
from csasr.errors import CsasrError
from csasr.lattice.lattice import Lattice
from csasr.report.config import ReportConfig
from csasr.report.heads import Posteriors
from csasr.report.pairs import Pair, aligned_pairs
from csasr.report.run import Clip
from csasr.report.systems import Scored
from csasr.report.timeline import MAX_SECONDS, Timeline
from csasr.report.word_graph import WordGraph, lattice_posteriors
from csasr.scoring.ragged import Ints


@dataclass(frozen=True)
class Heard:
    """What one system made of an utterance.

    `words` is the lattice that `lattice_method` made, or without one the hypothesis.
    """

    errors: int
    pairs: list[Pair]
    posteriors: Posteriors | None
    words: WordGraph | None
    lattice_method: str | None


@dataclass(frozen=True)
class Example:
    clip: Clip
    words: int
    mp3: str | None  # In base64.
    timeline: Timeline
    heard: list[Heard]


def examples(
    scored: Sequence[Scored], clips: Sequence[Clip], config: ReportConfig
) -> dict[str, list[Example]]:
    """Return lists of utterances by their titles."""
    chosen = _choose(scored, config.utterances)
    ids = [clips[row].reference.id for rows in chosen.values() for row in rows]
    lattices = [own.system.lattices(own.set_name, ids) for own in scored]
    heads = [own.system.heads(own.set_name, ids) for own in scored]

    def example(row: int) -> Example:
        clip, id = clips[row], clips[row].reference.id
        timeline = Timeline(clip.seconds)
        heard = [
            _heard(own, row, timeline, lattices[number].get(id), heads[number].get(id))
            for number, own in enumerate(scored)
        ]
        mp3 = _mp3(scored[0].system.run.root, clip) if config.audio else None
        return Example(clip, int(scored[0].words[row]), mp3, timeline, heard)

    return {title: list(map(example, rows)) for title, rows in chosen.items() if rows}


def _choose(scored: Sequence[Scored], count: int) -> dict[str, list[int]]:
    def most(errors: Ints, count: int) -> list[int]:
        """Of utterances with as many errors, the shortest come first."""
        order = np.lexsort((scored[0].words, -errors))[:count]
        return order[errors[order] > 0].tolist()

    if len(scored) == 1:
        return {"The worst utterances": most(scored[0].errors, count)}
    first, second = (own.errors for own in scored)
    worse, better = most(second - first, (count + 2) // 3), most(first - second, (count + 1) // 3)
    in_both = np.minimum(first, second)
    in_both[worse + better] = 0
    return {
        "Utterances that got worse": worse,
        "Utterances that got better": better,
        "The worst in both": most(in_both, count - len(worse + better)),
    }


def _heard(
    scored: Scored, row: int, timeline: Timeline, lattice: Lattice | None, heads: Posteriors | None
) -> Heard:
    posteriors = heads or (lattice_posteriors(lattice) if lattice else None)
    hyp = scored.scores.pairing.hyps[row]
    words = timeline.lattice(lattice) if lattice else timeline.words(hyp)
    pairs = aligned_pairs(scored.scores, row)
    return Heard(int(scored.errors[row]), pairs, posteriors, words, scored.lattice_method)


def _mp3(root: Path, clip: Clip) -> str:
    remedy = "Run the recipe again, or leave the audio out with --no-audio."
    try:
        samples = read_audio(root / clip.audio)[0]
    except AudioError as error:
        raise CsasrError(f"{root / clip.audio} cannot be read. {remedy}") from error
    if len(samples) != round(clip.seconds * SAMPLE_RATE):
        raise CsasrError(f"{root / clip.audio} is no longer '{clip.reference.id}'. {remedy}")
    coded = io.BytesIO()
    soundfile.write(coded, samples[: MAX_SECONDS * SAMPLE_RATE], SAMPLE_RATE, format="MP3")
    return base64.b64encode(coded.getvalue()).decode()
