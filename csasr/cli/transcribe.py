"""`csasr transcribe`."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from csasr.audio.config import SAMPLE_RATE, SegmenterConfig
from csasr.audio.folders import Recording, find_recordings
from csasr.audio.reading import AudioError, read_blocks
from csasr.cli import options
from csasr.cli.llm_options import add_llm, llm_loader
from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.recognizer.formats import ctm_lines, srt_lines, text_lines
from csasr.recognizer.recognizer import Recognizer
from csasr.results import Transcript
from csasr.text.output import SCRIPTS

_SUFFIXES = {"text": ".txt", "json": ".jsonl", "ctm": ".ctm", "srt": ".srt"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "audio", nargs="+", metavar="AUDIO", help="files in any ordinary format, or folders of them"
    )
    options.add_model(parser)
    options.add_graph(parser)
    options.add_hotwords(parser)
    add_llm(parser)
    parser.add_argument("--format", choices=_SUFFIXES, default="text")
    parser.add_argument(
        "--script", choices=SCRIPTS, default="mixed", help="default: each language in its own"
    )
    parser.add_argument("--digits", action="store_true", help="write numbers as digits: ₹2,500")
    options.add_tags(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="write a file for each recording")
    parser.add_argument("--threads", type=int, metavar="N", help="cores to use (default: all)")


def run(args: argparse.Namespace) -> int:
    recordings = find_recordings(args.audio)
    _check_destination(recordings, args)
    workers = 1 if len(recordings) == 1 and _is_short(Path(recordings[0].path)) else None
    load_llm = llm_loader(args)
    llm = load_llm(args.threads) if load_llm else None
    recognizer = Recognizer.load(
        args.model, args.graph, rescorer=llm, threads=args.threads, workers=workers, wait=False
    )
    paths = [recording.path for recording in recordings]
    results = recognizer.transcribe_many(paths, args.hotwords, args.script, args.digits)
    named = not args.out and (len(args.audio) > 1 or paths != args.audio)
    stems = Counter(Path(path).stem for path in paths)
    failures = 0
    progress = tqdm(results, total=len(paths), unit="file", disable=None, leave=False, delay=2)
    for (path, name), result in zip(recordings, progress, strict=True):
        if isinstance(result, AudioError):
            tqdm.write(f"csasr: {result}", file=sys.stderr)
            failures += 1
            continue
        id = Path(path).stem if stems[Path(path).stem] == 1 else name.as_posix()
        text = "".join(f"{line}\n" for line in _lines(path, id, result, named, args))
        if args.out:
            with replacing(_target(name, args)) as new:
                new.write_text(text, encoding="utf-8", errors="surrogateescape")
        else:
            tqdm.write(text, end="")
            sys.stdout.flush()
    if failures and len(paths) > 1:
        print(f"csasr: {failures} of {len(paths)} files could not be read.", file=sys.stderr)
    return int(failures > 0)


def _check_destination(recordings: Sequence[Recording], args: argparse.Namespace) -> None:
    if not args.out:
        if args.format == "srt" and len(recordings) > 1:
            raise CsasrError("An SRT file is for one recording. Add --out DIR to get one for each.")
        return
    if args.out.is_file():
        raise CsasrError(f"{args.out} is a file. Name a folder for the output.")
    for path, name in recordings:
        target = _target(name, args)
        # Beside its recording, it may well be a transcript that somebody typed.
        if target.exists() and target.parent.resolve() == Path(path).parent.resolve():
            raise CsasrError(f"{target} would be lost. Remove it, or name another folder in --out.")
    args.out.mkdir(parents=True, exist_ok=True)


def _target(name: Path, args: argparse.Namespace) -> Path:
    return Path(args.out, f"{name}{_SUFFIXES[args.format]}")


def _is_short(path: Path) -> bool:
    """Tell whether a file is likely to be one segment, which should then have every core."""
    size = 0
    with suppress(AudioError):
        for block in read_blocks(path):
            size += block.shape[1]
            if size > SegmenterConfig().max_length * SAMPLE_RATE:
                return False
    return True


def _lines(
    path: str, id: str, channels: Mapping[int, Transcript], named: bool, args: argparse.Namespace
) -> Iterator[str]:
    if args.format == "srt":
        yield from srt_lines(channels, args.tags)
    elif args.format == "text":
        yield from (
            f"{path}\t{line}" if named else line for line in text_lines(channels, args.tags)
        )
    elif args.format == "ctm":
        for channel, transcript in channels.items():
            yield from ctm_lines(id, channel, transcript)
    else:
        for channel, transcript in channels.items():
            row = {"audio": path, "channel": channel, **transcript.to_json(args.tags)}
            yield json.dumps(row, ensure_ascii=False)
