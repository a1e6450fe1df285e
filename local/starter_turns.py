"""Make the corpus of the starter's second training: turns of a word or a few, among sentences.

The encoder's output for a word differs when no sentence surrounds it, and in the silence after it
the word echoes. A network that heard only sentences loses most one-word answers.
"""

import argparse
import random
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import regex
import soundfile
from held_out import HeldOut
from prepare_starter import joined, write_real_sets
from starter_names import Names
from starter_text import read_answers
from study_text import TRAINING_LINES, written_lines
from wordfreq import top_n_list

from csasr.audio.reading import SAMPLE_RATE, read_audio
from csasr.data.synthesis.corpus import synthesise, write_table
from csasr.data.synthesis.kokoro import KokoroPrompt
from csasr.errors import CsasrError

ANSWERS, FRAGMENTS, SENTENCES = 600, 900, 400
FRAGMENTS_OF_A_SENTENCE, FRAGMENT_WORDS = 3, (1, 1, 1, 1, 2, 2, 3)
# In seconds. A shorter word is too slurred to stand for one said alone.
SHORTEST, SLACK, FADE, MAX_SILENCE = 0.2, (0.01, 0.05), 0.01, 0.3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--written", type=Path, required=True, help="the model-written text")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--download", type=Path, required=True)
    args = parser.parse_args()
    audio, spoken = args.out / "audio", args.download / "speech"

    write_real_sets(args.data / "speech", args.out)
    held_out = HeldOut(args.data / "speech")
    lines = [
        one for name, n in TRAINING_LINES.items() for one in written_lines(args.written / name, n)
    ]
    sentences = synthesise([KokoroPrompt(line) for line in held_out.removed_from(lines)], spoken)
    sentences.sort(key=lambda row: row["id"])
    answers = answers_to_speak(args.data / "text", args.written, held_out, ANSWERS)
    rows = synthesise([KokoroPrompt(text, seed=n) for n, text in enumerate(answers)], spoken)
    rows += joined(sentences[:SENTENCES], audio)
    rows += fragments(sentences[SENTENCES:], FRAGMENTS, audio)
    write_table(args.out / "train.jsonl", rows)


def answers_to_speak(text: Path, written: Path, held_out: HeldOut, count: int) -> list[str]:
    """Return usual answers, common words and names. A larger count only adds to the end."""
    names, rng = Names(text), random.Random(0)
    usual = [word for word, often in read_answers(written).items() for _ in range(int(often**0.5))]
    hindi = [w for w in top_n_list("hi", 1500) if regex.fullmatch(r"\p{Deva}{2,}", w)]
    english = [w for w in top_n_list("en", 1000) if regex.fullmatch("[a-z]{3,}", w)]
    named = [names.fill(f"{gap}\t{n}", 0.5) for n in range(200) for gap in ("<name>", "<place>")]
    pools = [usual, hindi, english, [line.partition("\t")[0] for line in named]]
    drawn = [rng.choice(*rng.choices(pools, [10, 4, 3, 3])) for _ in range(2 * count)]
    return held_out.removed_from(drawn)[:count]


def fragments(rows: Sequence[dict[str, Any]], count: int, folder: Path) -> list[dict[str, Any]]:
    """Cut runs of words out of spoken sentences. They are quicker than words said alone."""
    rng = np.random.default_rng(0)
    return list(islice((one for row in rows for one in _cut(row, folder, rng)), count))


def _cut(row: dict[str, Any], folder: Path, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    wave, words = read_audio(row["audio"])[0], row["words"]
    runs = [words[at : at + rng.choice(FRAGMENT_WORDS)] for at in rng.permutation(len(words))]
    clear = [run for run in runs if run[-1]["end"] - run[0]["start"] >= SHORTEST]
    for number, run in enumerate(clear[:FRAGMENTS_OF_A_SENTENCE]):
        early, late = rng.uniform(*SLACK, 2)
        start, end = max(0, run[0]["start"] - early), run[-1]["end"] + late
        samples = wave[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        times = np.arange(len(samples)) / SAMPLE_RATE
        faded = samples * (np.minimum(times, times[::-1]) / FADE).clip(max=1)
        silences = rng.integers(round(MAX_SILENCE * SAMPLE_RATE), size=2)
        audio = folder / f"{row['id']}-{number}.flac"
        soundfile.write(audio, np.pad(faded, silences), SAMPLE_RATE)
        said = " ".join(word["word"] for word in run)
        yield {"id": audio.stem, "audio": audio, "text": said, "speaker": row["speaker"]}


if __name__ == "__main__":
    try:
        main()
    except CsasrError as error:
        sys.exit(str(error))
