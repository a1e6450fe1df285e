"""Forced alignment: word times, switch points, and which reading of a number was spoken."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from csasr.audio.reading import Samples
from csasr.data.cuts import load_samples
from csasr.model.acoustic import AcousticModel
from csasr.results import Transcript, Word
from csasr.runtime.windows import LogProbs
from csasr.text.spoken import TaggedWord
from csasr.training.examples import Example
from csasr.training.viterbi import best_path, frames_needed

CUTS_AT_ONCE = 256


class Alignment(NamedTuple):
    reading: int  # Which of the readings fits the audio best.
    transcript: Transcript  # A word's `conf` is the mean posterior of its tokens' frames.


def align_examples(
    model: AcousticModel, examples: Sequence[Example], quiet: bool = False
) -> Iterator[Alignment | None]:
    """Yield each example's alignment, or None where the audio is too short for the words."""
    with tqdm(desc="Aligning", total=len(examples), unit="cut", disable=quiet or None) as progress:
        for start in range(0, len(examples), CUTS_AT_ONCE):
            batch = examples[start : start + CUTS_AT_ONCE]
            waves: list[Samples] = [load_samples(example.cut) for example in batch]
            for example, log_probs in zip(batch, model.log_probs(waves), strict=True):
                yield align(model, log_probs, example.readings)
            progress.update(len(batch))


def align(
    model: AcousticModel, log_probs: LogProbs, readings: Sequence[Sequence[TaggedWord]]
) -> Alignment | None:
    scores = log_probs - model.info.prior_scale * model.network.log_priors.cpu().numpy()
    candidates = []
    for number, reading in enumerate(readings):
        spellings = model.tokenizer.encode(reading)
        target = list(chain.from_iterable(spellings))
        if max(1, frames_needed(target)) <= len(scores):
            candidates.append((*best_path(scores, target), number, spellings))
    if not candidates:
        return None
    _, positions, number, spellings = max(candidates, key=lambda candidate: candidate[0])
    words, first, shift = [], 0, model.info.frame_shift
    for (word, lang), tokens in zip(readings[number], spellings, strict=True):
        has_tag = len(tokens) > 1 and not model.tokenizer.tokens.langs[tokens[0]]
        frames = np.flatnonzero((positions >= first + has_tag) & (positions < first + len(tokens)))
        conf = np.exp(log_probs[frames, np.array(tokens)[positions[frames] - first]]).mean()
        words.append(Word(word, lang, frames[0] * shift, (frames[-1] + 1) * shift, float(conf)))
        first += len(tokens)
    return Alignment(number, Transcript(tuple(words)))
