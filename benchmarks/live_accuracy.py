"""Live recognition beside `transcribe`: errors, and the delay of words in audio time.

    python benchmarks/live_accuracy.py MODEL TABLE.jsonl

Each clip of the table is a call of its own, in packets of 20 ms, that hangs up at the clip's end.
With `--join`, all make one call. A word's delay runs from its end to the first result from which on
it stays. Ends are the table's true ones if it has `words`, or else those of the final. With
`--paced`, packets come no sooner than in real time, and the time of computing is part of the delay.
"""

import argparse
import json
import time
from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

from csasr import Recognizer
from csasr.audio.reading import SAMPLE_RATE, read_audio
from csasr.recognizer.live.config import StreamConfig
from csasr.recognizer.live.events import Final, Partial
from csasr.results import Transcript
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance

PACKET = SAMPLE_RATE // 50


def read_calls(table, limit, gap):
    """Return (samples, text, true words) for each clip, or with a gap in seconds, for them all."""
    rows = [json.loads(line) for line in table.read_text(encoding="utf-8").splitlines()][:limit]
    calls = [
        (read_audio(table.parent / row["audio"])[0], row["text"], row.get("words", []))
        for row in rows
    ]
    if gap is None:
        return calls
    clips = [np.pad(samples, (0, round(gap * SAMPLE_RATE))) for samples, _, _ in calls]
    starts = np.cumsum([0, *map(len, clips[:-1])]) / SAMPLE_RATE
    words = [
        word | {"end": word["end"] + start}
        for (_, _, own), start in zip(calls, starts, strict=True)
        for word in own
    ]
    return [(np.concatenate(clips), " ".join(text for _, text, _ in calls), words)]


def play(stream, samples, paced):
    """Yield each event with the second of the call at which the caller has it."""
    fed, clock = 0, 0.0
    while not stream.ended:
        # A paced call's clock skips the waits for audio, and runs while the stream computes.
        until = max(fed + PACKET, int(clock * SAMPLE_RATE) // PACKET * PACKET)
        began = time.perf_counter()
        events = stream.push(samples[fed:until]) if fed < len(samples) else stream.finish()
        fed = min(until, len(samples))
        clock = max(clock, fed / SAMPLE_RATE) + paced * (time.perf_counter() - began)
        yield from ((event, clock) for event in events)


def follow(timed_events):
    """Return the final words, when each came for good and became stable, and the finals' delays."""
    words, came, settled, final_delays, results = [], [], [], [], []
    for event, clock in timed_events:
        if not isinstance(event, Partial | Final):
            continue
        results.append((event, clock))
        if isinstance(event, Partial):
            continue
        for place, word in enumerate(event.transcript.words):
            shown = len(results) - 1
            while shown and is_shown(word, results[shown - 1][0].transcript):
                shown -= 1
            came.append(results[shown][1])
            settled.append(next(t for one, t in results if getattr(one, "stable", 1e9) > place))
        words += event.transcript.words
        final_delays += [clock - word.end for word in event.transcript.words[-1:]]
        results = []
    return words, came, settled, final_delays


def is_shown(word, transcript):
    return any(
        w.word == word.word and w.start < word.end and word.start < w.end for w in transcript.words
    )


def ends_of(words, true_words):
    """Return the end of each word by its place. With true times, only of those that are right."""
    if not true_words:
        return {place: word.end for place, word in enumerate(words)}
    texts = [word.word for word in words], [word["word"].lower() for word in true_words]
    return {
        ours + step: true_words[true + step]["end"]
        for ours, true, size in SequenceMatcher(None, *texts, autojunk=False).get_matching_blocks()
        for step in range(size)
    }


def report(name, calls, texts, cpu):
    references = {str(n): Utterance.from_text(str(n), call[1]) for n, call in enumerate(calls)}
    result = score(
        references, {str(n): Utterance.from_text(str(n), t) for n, t in enumerate(texts)}
    )
    seconds = sum(len(call[0]) for call in calls) / SAMPLE_RATE
    print(f"{name}: MER {result.mer:.2f}, {seconds / cpu:.1f} s of audio a CPU second")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("table", type=Path)
    parser.add_argument("--limit", type=int)
    parser.add_argument("--join", type=float, metavar="GAP", help="seconds between the clips")
    parser.add_argument("--pause", type=float, default=StreamConfig().pause)
    parser.add_argument("--systems", nargs="+", default=["batch", "float", "int8"])
    parser.add_argument("--paced", action="store_true")
    parser.add_argument("--finals-only", action="store_true", help="push each call whole")
    args = parser.parse_args()
    calls = read_calls(args.table, args.limit, args.join)
    config = StreamConfig(pause=args.pause)

    for system in args.systems:
        precision = "int8" if system == "batch" else system
        recognizer = Recognizer.load(args.model, threads=1, precision=precision)
        warm = recognizer.stream()
        warm.push(calls[0][0][: 2 * SAMPLE_RATE])
        warm.finish()
        texts, delays, began = [], defaultdict(list), time.process_time()
        for samples, _, true_words in calls:
            if system == "batch":
                texts.append(recognizer.transcribe(samples).text)
                continue
            stream = recognizer.stream(config=config)
            if args.finals_only:
                stream.feed(samples)
                finals = [event for event in stream.finish() if isinstance(event, Final)]
                texts.append(" ".join(final.transcript.text for final in finals))
                continue
            words, came, settled, final_delays = follow(play(stream, samples, args.paced))
            texts.append(Transcript(tuple(words)).text)
            for place, end in ends_of(words, true_words).items():
                delays["word"].append(came[place] - end)
                delays["stable word"].append(settled[place] - end)
            delays["final"] += final_delays
        report(system, calls, texts, time.process_time() - began)
        for name, own in delays.items():
            p50, p95 = 1000 * np.percentile(own, [50, 95])
            print(f"  {name} delay: P50 {p50:.0f} ms, P95 {p95:.0f} ms, of {len(own)}")


if __name__ == "__main__":
    main()
