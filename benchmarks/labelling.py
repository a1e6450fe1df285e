"""What `csasr segment` and `csasr label` keep of real clips joined into one call.

python benchmarks/labelling.py work/starter/data/corpus --set test
"""

import argparse
import time
import tracemalloc
from collections import Counter
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np
from call_clips import joined, read_clips, score_clips

from csasr.audio.reading import SAMPLE_RATE
from csasr.labelling.aligning import Aligner, judge_alignment
from csasr.labelling.confident import judge_labels, label
from csasr.labelling.transcripts import Line
from csasr.recognizer.recognizer import Recognizer
from csasr.runtime.named_models import open_model
from csasr.scoring.alignment import SUBSTITUTED
from csasr.text.normalise import normalise

FAULTS = ("word changed", "word left out", "word added", "line left out", "line changed")
DRAWS = 10


def make_call(clips):
    """Return the clips with pauses after them, and the second at which each ends."""
    rng = np.random.default_rng(0)
    padded = [c._replace(samples=np.pad(c.samples, (0, rng.integers(SAMPLE_RATE)))) for c in clips]
    return joined(padded).samples, list(accumulate(len(c.samples) / SAMPLE_RATE for c in padded))


def spoil(words, fault, running, rng):
    """Spoil a line inside, where a segment's text shows it, with words drawn from running text."""
    if fault == "none":
        return words
    at = rng.randrange(1, len(words) - 1)
    other = rng.choice([word for word in running if word not in words[at - 1 : at + 2]])
    return {
        "word changed": [*words[:at], other, *words[at + 1 :]],
        "word left out": words[:at] + words[at + 1 :],
        "word added": [*words[:at], other, *words[at:]],
        "line left out": [],
        "line changed": rng.sample(running, len(words)),
    }[fault]


def measure_segmenting(clips, ends, passages, model, thresholds):
    """A third of the lines get one fault. It gets through if a kept phrase was not said so."""
    aligner, said = Aligner(model), [normalise(clip.text) for clip in clips]
    running = [word for words in said for word in words]
    counts = {threshold: Counter() for threshold in thresholds}
    for rng in map(Random, range(DRAWS)):
        faults = [
            rng.choice(FAULTS) if len(w) > 2 and rng.random() < 1 / 3 else "none" for w in said
        ]
        written = [spoil(words, f, running, rng) for words, f in zip(said, faults, strict=True)]
        phrases = aligner.align(passages, [Line(" ".join(words)) for words in written])
        for threshold, count in counts.items():
            count.update(faults)
            count["words"] += sum(len(w) for w, f in zip(said, faults, strict=True) if f == "none")
            wrong = set()
            for phrase in (p for p in phrases if not judge_alignment([p], threshold)[0].problem):
                first, last = np.searchsorted(ends, [phrase.start, phrase.end - 0.01])
                truth = " ".join(word for words in said[first : last + 1] for word in words)
                clip = np.searchsorted(ends, (phrase.start + phrase.end) / 2)
                if f" {phrase.text} " not in f" {truth} ":
                    wrong.add(clip)
                elif faults[clip] == "none":
                    count["kept"] += len(phrase.text.split())
            count.update(f"missed {faults[clip]}" for clip in wrong)
    for threshold, count in counts.items():
        missed = (f"{f} {count[f'missed {f}']}/{count[f]}" for f in (*FAULTS, "none"))
        kept = 100 * count["kept"] / count["words"]
        print(f"max misfit {threshold:g}: {kept:.0f}% of right lines' words kept.")
        print(f"    Got through: {', '.join(missed)}")


def measure_labelling(clips, passages, model, thresholds):
    phrases = list(label(passages, model.info.frame_shift))
    scores = score_clips([joined(clips)], [" ".join(phrase.text for phrase in phrases)])
    alignment = scores.alignment
    wrong = alignment.inserted.copy()
    wrong[alignment.partners[alignment.outcomes == SUBSTITUTED]] = True
    print(f"MER {scores.mer:.1f}% over {len(wrong)} recognised words")
    for threshold in thresholds:
        kept = [not judge_labels([phrase], threshold)[0].problem for phrase in phrases]
        chosen = np.repeat(kept, [len(phrase.text.split()) for phrase in phrases])
        share, errors = 100 * chosen.mean(), f"{wrong[chosen].sum()} of {chosen.sum()}"
        print(f"min confidence {threshold:g}: {share:.0f}% of words kept, {errors} wrong")


def measure_length(clips, seconds, passages, model):
    """Align the call said over and over, without running the network again."""
    aligner, lines = Aligner(model), [Line(clip.text) for clip in clips]
    for minutes in 6, 60:
        times = round(60 * minutes / seconds)
        repeated = (later(one, n * round(seconds + 1)) for n in range(times) for one in passages)
        tracemalloc.start()
        started = time.process_time()
        segments = judge_alignment(aligner.align(repeated, lines * times))
        spent, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        kept = sum(len(segment.text.split()) for segment in segments if not segment.problem)
        print(f"{times} times over: {spent:.1f} CPU s, {peak / 1e6:.0f} MB, {kept} words kept")


def later(passage, seconds):
    segment = replace(passage.segment, start=passage.segment.start + seconds * SAMPLE_RATE)
    transcript = passage.transcript.shifted(seconds)
    return replace(passage, start=passage.start + seconds, transcript=transcript, segment=segment)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the starter's stage 0")
    parser.add_argument("--set", default="test")
    parser.add_argument("--limit", type=int, help="clips")
    parser.add_argument("--model")
    args = parser.parse_args()
    clips, model = read_clips(args.corpus, args.set, args.limit), open_model(args.model)
    samples, ends = make_call(clips)
    recognizer, started = Recognizer.load(args.model), time.process_time()
    passages = list(recognizer.passages(samples))
    print(f"{len(clips)} clips, {ends[-1]:.0f} s, in {time.process_time() - started:.0f} CPU s")
    measure_segmenting(clips, ends, passages, model, (8, 12, 20))
    measure_labelling(clips, passages, model, (0, 0.8, 0.85, 0.9))
    measure_length(clips, ends[-1], passages, model)


if __name__ == "__main__":
    main()
