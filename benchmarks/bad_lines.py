"""What a faint, shifted or clipped line costs, in a recording and in a live call.

    python benchmarks/bad_lines.py CORPUS [--model DIR] [--sets test] [--limit N] [--no-declipping]

`CORPUS` is that of `whisper.py`.
"""

import argparse
from pathlib import Path

import numpy as np
from call_clips import read_clips, score_clips

from csasr import Recognizer
from csasr.audio.reading import Samples, to_pcm16
from csasr.data.codecs import transcode
from csasr.recognizer import passages
from csasr.recognizer.live.events import Final


def at_peak(samples: Samples, decibels: float) -> Samples:
    return samples * np.float32(10 ** (decibels / 20) / np.abs(samples).max())


FAULTS = {
    "None": lambda samples: samples,
    "Peaks at -54 dB": lambda samples: at_peak(samples, -54),
    "Peaks at -40 dB, on an offset of 0.3": lambda samples: at_peak(samples, -40) + 0.3,
    "Clipped 20 dB over": lambda samples: transcode(at_peak(samples, 20).clip(-1, 1), "g711-ulaw"),
}


def main(args: argparse.Namespace) -> None:
    recognizer = Recognizer.load(args.model, threads=1)
    clips = read_clips(args.corpus, args.sets, args.limit)
    if args.no_declipping:
        passages.declipped = lambda samples: samples

    def recorded(samples: Samples) -> str:
        return recognizer.transcribe(samples).text

    def live(samples: Samples) -> str:
        stream = recognizer.stream()
        events = stream.push(samples) + stream.finish()
        return " ".join(event.transcript.text for event in events if isinstance(event, Final))

    print(f"| Fault, in 16 bits | MER | Empty | MER, live | Empty, live |\n{'| --- ' * 5}|")
    for label, fault in list(FAULTS.items())[-1 if args.no_declipping else 0 :]:
        cells = [label]
        for recognise in recorded, live:
            texts = [recognise(to_pcm16(fault(c.samples)) / np.float32(32768)) for c in clips]
            rate = score_clips(clips, texts).rates["mer"]
            empty = sum(not text.strip() for text in texts)
            cells += [f"{rate.percent:.1f} of {rate.words}", f"{empty} of {len(clips)}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--sets", default="test")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--no-declipping", action="store_true", help="the last row, without it")
    main(parser.parse_args())
