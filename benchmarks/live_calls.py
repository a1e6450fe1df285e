"""Calls made of a table's clips, with the options and the pacing of the benchmarks on them."""

import argparse
import asyncio
import json
import os
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from random import Random
from time import monotonic
from typing import NamedTuple, TypeVar

from live_server import PACKET_SECONDS, Server, from_mulaw, to_mulaw

from csasr.audio.reading import SAMPLE_RATE, read_audio, to_pcm16
from csasr.files import read_lines

_MAX_CLIPS, _MAX_GAP = 200, 0.8

_Message = TypeVar("_Message")


class Speech(NamedTuple):
    """The same audio in two encodings, and if they are known, its words with their ends."""

    pcm: bytes
    mulaw: bytes
    words: list[tuple[str, float]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", type=Path, help="JSON lines with `audio`, and optionally `words`")
    parser.add_argument("--model", metavar="DIR")
    parser.add_argument("--graph", metavar="DIR")
    parser.add_argument("--core", type=int, help="pin the server to it, and the clients elsewhere")
    parser.add_argument("--set", action="append", default=[], help="a limit of the server")


def start_server(args: argparse.Namespace, *more: object) -> Server:
    named = [f"--{key}={value}" for key in ("model", "graph") if (value := vars(args)[key])]
    server = Server(*named, *more, *(f"--set={limit}" for limit in args.set), core=args.core)
    if args.core is not None:
        os.sched_setaffinity(0, os.sched_getaffinity(0) - {args.core} or {args.core})
    return server


def read_table(table: Path) -> list[Speech]:
    clips = []
    for row in map(json.loads, read_lines(table)[:_MAX_CLIPS]):
        mulaw = to_mulaw(to_pcm16(read_audio(table.parent / row["audio"])[0]).tobytes())
        words = [(word["word"], word["end"]) for word in row.get("words", [])]
        clips.append(Speech(from_mulaw(mulaw), mulaw, words))
    return clips


def talk(clips: Sequence[Speech], seconds: float, rng: Random) -> Speech:
    """Return so many seconds of one clip after another, with short gaps."""
    mulaw, words, size = b"", [], round(seconds / PACKET_SECONDS) * 160
    while len(mulaw) < size:
        clip = rng.choice(clips)
        words += [(word, end + len(mulaw) / SAMPLE_RATE) for word, end in clip.words]
        mulaw += clip.mulaw + b"\xff" * rng.randrange(round(_MAX_GAP * SAMPLE_RATE))
    return Speech(from_mulaw(mulaw[:size]), mulaw[:size], words)


async def paced(messages: Sequence[_Message], began: float) -> AsyncIterator[_Message]:
    """Yield each packet once its last sample has been spoken, or at once if that is past."""
    for number, message in enumerate(messages, start=1):
        if (wait := began + number * PACKET_SECONDS - monotonic()) > 0:
            await asyncio.sleep(wait)
        yield message
