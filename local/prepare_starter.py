"""Make the starter model's corpus: Kokoro's speech to train on, and real clips to test on.

`--data` is the folder of public corpora that egs/hinglish_8k/README.md describes.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import soundfile
from starter_text import HeldOut, read_clips, sentences_to_speak, write_lm_text

from csasr.audio.reading import SAMPLE_RATE, read_audio
from csasr.data.codecs import transcode
from csasr.data.synthesis.corpus import synthesise, write_table
from csasr.data.synthesis.kokoro import KokoroPrompt
from csasr.data.synthesis.voices import fetch_voices
from csasr.errors import CsasrError
from csasr.recipe.fingerprint import fingerprint

DEV_SETS = ("banking", "indicvoices-hi", "mucs-hi-en")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--download", type=Path, required=True)
    parser.add_argument("--utterances", type=int, required=True, help="to synthesise")
    parser.add_argument("--voices", type=Path, help="default: fetched once into the cache")
    args = parser.parse_args()

    write_real_sets(args.data / "speech", args.out)
    held_out = HeldOut(args.data / "speech")
    write_lm_text(args.data / "text", held_out, args.out)
    voices = args.voices or fetch_voices()
    sentences = sentences_to_speak(args.data / "text", held_out, args.utterances)
    audio = args.download / (f"speech-{fingerprint(voices)}" if args.voices else "speech")
    rows = synthesise([KokoroPrompt(text, voices) for text in sentences], audio)
    write_table(args.out / "train.jsonl", rows)


def write_real_sets(speech: Path, out: Path) -> None:
    """Pass each folder of clips through G.711, and make `dev` and `test` from them.

    A third of Common Voice's speakers go to dev, with `DEV_SETS`. The others are `test`.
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
    voices = sets["commonvoice-hi"]
    dev_speakers = sorted({clip["speaker"] for clip in voices})[::3]
    sets["test"] = [clip for clip in voices if clip["speaker"] not in dev_speakers]
    sets["dev"] = [clip for clip in voices if clip["speaker"] in dev_speakers]
    sets["dev"] += [clip for name in DEV_SETS for clip in sets.get(name, [])]
    for name, rows in sets.items():
        write_table(out / f"{name}.jsonl", rows)


if __name__ == "__main__":
    try:
        main()
    except CsasrError as error:
        sys.exit(str(error))
