"""`csasr transcribe`."""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from csasr.cli import options
from csasr.errors import CsasrError
from csasr.recognizer.formats import ctm_lines, srt_lines
from csasr.recognizer.recognizer import Recognizer
from csasr.results import Transcript


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help="files in any ordinary format")
    options.add_model(parser)
    options.add_graph(parser)
    parser.add_argument("--format", choices=["text", "json", "ctm", "srt"], default="text")
    options.add_tags(parser)


def run(args: argparse.Namespace) -> int:
    if args.format == "srt" and len(args.audio) > 1:
        raise CsasrError("An SRT file is for one recording. Give one file at a time.")
    recognizer = Recognizer.load(args.model, args.graph)
    status = 0
    for audio in args.audio:
        try:
            channels = recognizer.transcribe_channels(audio)
        except CsasrError as error:
            print(f"csasr: {error}", file=sys.stderr)
            status = 1
            continue
        for line in _lines(audio, channels, args):
            print(line, flush=True)
    return status


def _lines(
    audio: str, channels: Mapping[int, Transcript], args: argparse.Namespace
) -> Iterator[str]:
    if args.format == "srt":
        yield from srt_lines(channels, args.tags)
        return
    for channel, transcript in channels.items():
        if args.format == "ctm":
            yield from ctm_lines(Path(audio).stem, channel, transcript)
        elif args.format == "json":
            row = {"audio": audio, "channel": channel, **transcript.to_json(args.tags)}
            yield json.dumps(row, ensure_ascii=False)
        else:
            text = transcript.tagged_text if args.tags else transcript.text
            file = [audio] if len(args.audio) > 1 else []
            party = [f"channel {channel}"] if len(channels) > 1 else []
            yield "\t".join([*file, *party, text])
