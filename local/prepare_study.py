"""Make the study's corpus: Kokoro's speech for train, dev and test, and real clips to test on too.

`--data` is the folder of public corpora that egs/hinglish_8k/README.md describes.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from held_out import HeldOut, read_clips
from prepare_starter import joined
from spoken_corpus import corpus_parser
from study_text import PUBLIC_TEXT, TRAINING_LINES, unseen_sentences, written_lines
from study_voices import StrangerPrompt

from csasr.audio.reading import SAMPLE_RATE, Samples, read_audio
from csasr.data.codecs import transcode
from csasr.data.noise import NoiseBank, add_noise
from csasr.data.synthesis.corpus import synthesise, write_table
from csasr.data.synthesis.kokoro import KokoroPrompt
from csasr.errors import CsasrError
from csasr.files import read_lines
from csasr.text.transliterate import all_to_latin

Row = dict[str, Any]

# Each held-out set's part of the unseen sentences, and its speakers.
HELD_OUT = {"dev": (slice(100), range(11)), "test": (slice(100, 420), range(11, 50))}
SNRS_DB = -2, 5, 10, 15
CODEC = "g711-ulaw"
REAL_MIXED = "banking", "localities", "mucs-hi-en"
# The configs keep these recordings out of training.
TEST_NOISES = "coffee-shop", "city", "train", "esc10-baby-cry"


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--hindi", choices=["devanagari", "romanised"], default="devanagari")
    args = parser.parse_args()
    audio, spoken = args.out / "audio", args.download / "speech"
    audio.mkdir(parents=True, exist_ok=True)

    held_out = HeldOut(args.data / "speech")
    calls = [line for name in TRAINING_LINES for line in read_lines(args.written / name)]
    public = [line for name in PUBLIC_TEXT for line in read_lines(args.data / "text" / name)]
    for name, lines in {"calls": calls, "public": public}.items():
        kept = held_out.removed_from([line for line in lines if "<" not in line])
        (args.out / f"lm-{name}.txt").write_text("".join(f"{one}\n" for one in kept), "utf-8")

    lines = [
        one for name, n in TRAINING_LINES.items() for one in written_lines(args.written / name, n)
    ]
    rows = synthesise([KokoroPrompt(line) for line in held_out.removed_from(lines)], spoken)
    sets = {"train": list(joined(sorted(rows, key=lambda row: row["id"]), audio))}
    unseen = unseen_sentences(args.written, calls + public)
    for name, (part, speakers) in HELD_OUT.items():
        prompts = [
            StrangerPrompt(line, stranger=speakers[at % len(speakers)])
            for at, line in enumerate(unseen[part])
        ]
        sets[name] = list(on_the_line(synthesise(prompts, spoken), args.data, audio))
    if args.hindi == "romanised":
        sets = {name: list(map(romanised, rows)) for name, rows in sets.items()}
    for name, rows in (sets | real_sets(args.data / "speech", audio)).items():
        write_table(args.out / f"{name}.jsonl", rows)


def on_the_line(
    rows: Iterable[Row], data: Path, folder: Path, snrs_db: Sequence[int] = SNRS_DB
) -> Iterator[Row]:
    """Add noise at each SNR in turn, and then G.711. Half the noise is recorded, half generated."""
    noises = [read_audio(data / "noise" / f"{name}.flac")[0] for name in TEST_NOISES]
    for at, row in enumerate(rows):
        rng, snr_db = np.random.default_rng(int(row["id"], 16)), snrs_db[at % len(snrs_db)]
        samples = read_audio(row["audio"])[0]
        if rng.random() < 0.5:
            noise = NoiseBank().draw(len(samples), rng)
        else:
            loop = noises[rng.integers(len(noises))]
            noise = np.resize(np.roll(loop, rng.integers(len(loop))), len(samples))
        noisy = add_noise(0.4 * samples, noise, snr_db).clip(-1, 1)
        yield through_codec(row, noisy, folder) | {"snr_db": snr_db}


def real_sets(speech: Path, folder: Path) -> dict[str, list[Row]]:
    """Return all the real clips through G.711, as a code-switched set and a monolingual one."""
    sets: dict[str, list[Row]] = {"real-mixed": [], "real-mono": []}
    for table in sorted(speech.glob("*/utts.tsv")):
        for clip in read_clips(table.parent):
            name = "real-mixed" if table.parent.name in REAL_MIXED else "real-mono"
            samples = read_audio(table.parent / clip["audio"])[0]
            sets[name].append(through_codec(clip, samples, folder))
    return sets


def through_codec(row: Row, samples: Samples, folder: Path) -> Row:
    audio = folder / f"{row['id']}.wav"
    soundfile.write(audio, transcode(samples, CODEC), SAMPLE_RATE)
    return row | {"audio": audio, "codec": CODEC}


def romanised(row: Row) -> Row:
    """Spell the Hindi in Latin letters: one spelling for each word, which people do not manage."""
    words = all_to_latin(row["text"].split())
    timed = [own | {"word": word} for own, word in zip(row.get("words", ()), words, strict=False)]
    return row | {"text": " ".join(words)} | ({"words": timed} if timed else {})


if __name__ == "__main__":
    try:
        main()
    except CsasrError as error:
        sys.exit(str(error))
