"""Make the starter model's corpus: Kokoro's speech to train on, and real clips to test on.

`--data` is the folder of public corpora that egs/hinglish_8k/README.md describes.
"""

import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from held_out import HeldOut, read_clips
from spoken_corpus import corpus_parser
from starter_prompts import sentences_to_speak
from starter_text import write_lm_text

from csasr.audio.reading import SAMPLE_RATE, read_audio
from csasr.data.codecs import transcode
from csasr.data.synthesis.corpus import synthesise, write_table
from csasr.data.synthesis.kokoro import KokoroPrompt
from csasr.data.synthesis.voices import fetch_voices
from csasr.errors import CsasrError
from csasr.recipe.fingerprint import fingerprint

# Each training cut takes sentences until it is as long as one of these.
SEGMENT_SECONDS = (0, 0, 0, 3, 4, 6, 10)


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--utterances", type=int, required=True, help="to synthesise")
    parser.add_argument("--voices", type=Path, help="default: fetched once into the cache")
    args = parser.parse_args()

    write_real_sets(args.data / "speech", args.out)
    held_out = HeldOut(args.data / "speech")
    write_lm_text(args.data / "text", args.written, held_out, args.out)
    voices = args.voices or fetch_voices()
    sentences = sentences_to_speak(args.data / "text", args.written, held_out, args.utterances)
    audio = args.download / (f"speech-{fingerprint(voices)}" if args.voices else "speech")
    rows = synthesise([KokoroPrompt(text, voices) for text in sentences], audio)
    write_table(args.out / "train.jsonl", joined(rows, args.out / "audio"))


def joined(rows: list[dict[str, Any]], folder: Path) -> Iterator[dict[str, Any]]:
    """Join some sentences with pauses, as the encoder's output depends on the position in time."""
    rng, queue = np.random.default_rng(0), deque(rows)
    while queue:
        wanted = rng.choice(SEGMENT_SECONDS)
        group = [queue.popleft()]
        while queue and sum(row["seconds"] for row in group) < wanted:
            group.append(queue.popleft())
        waves = [read_audio(row["audio"])[0] for row in group]
        pauses = [0, *rng.integers(SAMPLE_RATE // 2, size=len(group) - 1)]
        padded = [np.pad(wave, (pause, 0)) for wave, pause in zip(waves, pauses, strict=True)]
        audio = folder / f"{group[0]['id']}.flac"
        soundfile.write(audio, np.concatenate(padded), SAMPLE_RATE)
        text = " ".join(row["text"] for row in group)
        yield {"id": group[0]["id"], "audio": audio, "text": text, "speaker": group[0]["speaker"]}


def write_real_sets(speech: Path, out: Path) -> None:
    """Pass each folder of clips through G.711, and make `dev` and `test` from them.

    A third of Common Voice's speakers are `test`, and all other clips are `dev`.
    """
    (out / "audio").mkdir(parents=True, exist_ok=True)
    sets: dict[str, list[dict[str, Any]]] = {}
    for table in sorted(speech.glob("*/utts.tsv")):
        sets[table.parent.name] = []
        for clip in read_clips(table.parent):
            audio = out / "audio" / f"{clip['id']}.wav"
            samples = transcode(read_audio(table.parent / clip["audio"])[0], "g711-ulaw")
            soundfile.write(audio, samples, SAMPLE_RATE)
            sets[table.parent.name].append({**clip, "audio": audio})
    if "commonvoice-hi" not in sets:
        raise CsasrError(f"{speech} lacks commonvoice-hi/utts.tsv. Name the public data's folder.")
    clips, voices = [clip for own in sets.values() for clip in own], sets["commonvoice-hi"]
    unseen = sorted({clip["speaker"] for clip in voices})[2::3]
    sets["test"] = [clip for clip in voices if clip["speaker"] in unseen]
    sets["dev"] = [clip for clip in clips if clip not in sets["test"]]
    for name, rows in sets.items():
        write_table(out / f"{name}.jsonl", rows)


if __name__ == "__main__":
    try:
        main()
    except CsasrError as error:
        sys.exit(str(error))
