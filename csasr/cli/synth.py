"""`csasr synth`: domain text to a corpus of synthetic speech."""

import argparse
from pathlib import Path

from csasr.errors import CsasrError
from csasr.files import check_replaceable

_TABLE, _AUDIO = "train.jsonl", "synthetic-audio"
_MAX_UTTERANCES, _MAX_HOURS = 2_000_000, 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text", type=Path, nargs="+", metavar="TEXT", help="UTF-8 text in Hindi, English or both"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the corpus; a rerun resumes"
    )
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--utterances", type=int, metavar="N", help="speak this many, repeating the text if need be"
    )
    size.add_argument("--hours", type=float, metavar="H", help="or speak for this long")
    size.add_argument(
        "--copies", type=int, metavar="N", help="or speak each sentence N times (default: 1)"
    )
    parser.add_argument(
        "--voices", type=Path, metavar="DIR", help="Kokoro's *.bin files (default: fetched once)"
    )
    parser.add_argument("--jobs", type=int, metavar="N", help="processes (default: one a core)")
    parser.add_argument("--seed", type=int, default=0, help="another gives other speech")


def run(args: argparse.Namespace) -> int:
    from csasr.data.synthesis.corpus import synthesise, write_table
    from csasr.data.synthesis.text_corpus import prompts_for, read_sentences, speak_for
    from csasr.data.synthesis.voices import fetch_voices, read_voices

    for name in "utterances", "hours", "copies", "jobs":
        if (value := getattr(args, name)) is not None and not value > 0:
            raise CsasrError(f"--{name} must be above 0, not {value}.")
    check_replaceable(args.out, _AUDIO)
    texts, refused = read_sentences(args.text)
    if not texts:
        raise CsasrError(f"{args.text[0]}: nothing to speak. Give lines of Hindi or English text.")
    count = args.utterances or len(texts) * (args.copies or 1)
    if args.hours > _MAX_HOURS if args.hours else count > _MAX_UTTERANCES:
        raise CsasrError(f"Ask for at most {_MAX_UTTERANCES:,} utterances or {_MAX_HOURS} hours.")
    voices, audio = args.voices or fetch_voices(), args.out / _AUDIO
    read_voices(voices)  # To refuse a wrong folder at once.
    if args.hours:
        rows, failed = speak_for(args.hours, texts, audio, voices, args.seed, args.jobs)
    else:
        rows = synthesise(prompts_for(texts, count, voices, args.seed), audio, args.jobs)
        failed = count - len(rows)
    write_table(args.out / _TABLE, rows)
    minutes = sum(row["seconds"] for row in rows) / 60
    speakers = len({row["speaker"] for row in rows})
    print(
        f"{args.out / _TABLE}: {len(rows)} utterances, {minutes:.1f} minutes, {speakers} speakers"
    )
    if refused or failed:
        print(f"Could not be spoken, and named above: {refused} lines, {failed} utterances")
    return int(bool(refused or failed))
