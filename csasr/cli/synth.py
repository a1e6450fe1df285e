"""`csasr synth`: domain text to a corpus of synthetic speech."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from csasr.errors import CsasrError
from csasr.files import check_replaceable

_TABLE, _AUDIO = "train.jsonl", "synthetic-audio"
_MAX_UTTERANCES, _MAX_HOURS = 2_000_000, 2000

_Engine = Callable[[list[tuple[str, int]]], list[dict[str, Any]]]
"""From texts, each with a seed, to the rows of their speech."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", type=Path, nargs="+", metavar="TEXT", help="UTF-8 text to speak")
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
    engine = parser.add_mutually_exclusive_group()
    engine.add_argument(
        "--engine",
        choices=["kokoro", "espeak"],
        help="kokoro (default) for Hindi and English; espeak is robotic, but has other languages",
    )
    engine.add_argument(
        "--splice",
        type=Path,
        action="append",
        metavar="CORPUS",
        help="or cut the words from this corpus's recordings; may be repeated",
    )
    parser.add_argument(
        "--word-times",
        type=Path,
        metavar="FILE",
        help="what `csasr align` printed for those recordings (default: `words` in their table)",
    )
    parser.add_argument(
        "--voices", type=Path, metavar="DIR", help="Kokoro's *.bin files (default: fetched once)"
    )
    parser.add_argument("--jobs", type=int, metavar="N", help="processes (default: one a core)")
    parser.add_argument("--seed", type=int, default=0, help="another gives other speech")


def run(args: argparse.Namespace) -> int:
    from csasr.data.synthesis.corpus import write_table
    from csasr.data.synthesis.script import KOKORO_SCRIPTS
    from csasr.data.synthesis.text_corpus import in_turns, read_sentences, speak_for
    from csasr.text.scripts import SCRIPT_LANGUAGES

    for name in "utterances", "hours", "copies", "jobs":
        if (value := getattr(args, name)) is not None and not value > 0:
            raise CsasrError(f"--{name} must be above 0, not {value}.")
    engine = _splicer if args.splice else _espeak if args.engine == "espeak" else _kokoro
    if (args.word_times and not args.splice) or (args.voices and engine is not _kokoro):
        raise CsasrError("--word-times is only for --splice, and --voices only for Kokoro.")
    check_replaceable(args.out, _AUDIO)
    scripts = KOKORO_SCRIPTS if engine is _kokoro else SCRIPT_LANGUAGES
    texts, refused = read_sentences(args.text, scripts)
    if not texts:
        raise CsasrError(f"{args.text[0]}: nothing to speak. Give a sentence on each line.")
    count = args.utterances or len(texts) * (args.copies or 1)
    if args.hours > _MAX_HOURS if args.hours else count > _MAX_UTTERANCES:
        raise CsasrError(f"Ask for at most {_MAX_UTTERANCES:,} utterances or {_MAX_HOURS} hours.")
    speak = engine(args)
    if args.hours:
        rows, failed = speak_for(args.hours, lambda count: speak(in_turns(texts, count, args.seed)))
    else:
        rows = speak(in_turns(texts, count, args.seed))
        failed = count - len(rows)
    if not rows:
        raise CsasrError(f"{args.text[0]}: no sentence could be spoken, for the reasons above.")
    write_table(args.out / _TABLE, rows)
    minutes = sum(row["seconds"] for row in rows) / 60
    speakers = len({row["speaker"] for row in rows})
    print(
        f"{args.out / _TABLE}: {len(rows)} utterances, {minutes:.1f} minutes, {speakers} speakers"
    )
    if refused or failed:
        print(f"Could not be spoken, and named above: {refused} lines, {failed} utterances")
    return int(bool(refused or failed))


def _kokoro(args: argparse.Namespace) -> _Engine:
    from csasr.data.synthesis.corpus import synthesise
    from csasr.data.synthesis.kokoro import KokoroPrompt
    from csasr.data.synthesis.voices import fetch_voices, read_voices

    voices = args.voices or fetch_voices()
    read_voices(voices)  # To refuse a wrong folder at once.
    return lambda turns: synthesise(
        [KokoroPrompt(text, voices, seed) for text, seed in turns], args.out / _AUDIO, args.jobs
    )


def _espeak(args: argparse.Namespace) -> _Engine:
    from csasr.data.synthesis.corpus import synthesise
    from csasr.data.synthesis.espeak_prompt import EspeakPrompt

    return lambda turns: synthesise(
        [EspeakPrompt.from_text(*turn) for turn in turns], args.out / _AUDIO, args.jobs
    )


def _splicer(args: argparse.Namespace) -> _Engine:
    from csasr.data.config import PrepareConfig
    from csasr.data.sources import find_sets
    from csasr.mixing.splicing import splice
    from csasr.mixing.word_bank import WordBank, read_recordings
    from csasr.text.normalise import normalise

    entries = []
    for corpus in args.splice:
        if not (train := find_sets(corpus).get("train")):
            raise CsasrError(f"{corpus} has no set named train. Name the set's own file or folder.")
        entries += read_recordings(train)
    bank, audio = WordBank(entries, args.word_times), args.out / _AUDIO
    return lambda turns: splice(
        [tuple(normalise(text)) for text, _ in turns], bank, audio, PrepareConfig(), args.seed
    )
