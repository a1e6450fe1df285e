"""The process that transcribes uploads, one at a time, until the server closes its socket.

Being a process of low priority, it takes neither a core nor the interpreter lock from live calls,
and a file that crashes a decoder ends no call. Jobs and outcomes are pickled over that socket.
"""

import pickle
import signal
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from csasr.audio.reading import SAMPLE_RATE, AudioError, read_blocks
from csasr.errors import CsasrError
from csasr.graph.graph import Graph
from csasr.lattice.rescorer import Rescorer
from csasr.recognizer.recognizer import Recognizer
from csasr.results import Transcript
from csasr.text.hotwords import Hotword
from csasr.text.output import OutputScript

LENGTH_BYTES = 8

RescorerLoader = Callable[[int], Rescorer]
"""It takes a number of threads. It is pickled, for this process to load a copy of its own."""


class Job(NamedTuple):
    """`graph` is None if the last one that was sent under `graph_name` is still current."""

    path: Path
    model: Path
    threads: int
    load_rescorer: RescorerLoader | None
    graph_name: str
    graph: Graph | None
    hotwords: Sequence[str | Hotword] | None
    script: OutputScript
    digits: bool
    max_seconds: float


class Heard(NamedTuple):
    seconds: float
    channels: dict[int, Transcript]


def main(descriptor: int) -> None:
    # These also reach the server, which lets the running upload finish.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    recognizers: dict[str, Recognizer] = {}
    with socket.socket(fileno=descriptor) as server, server.makefile("rb") as jobs:
        while jobs.peek(1):
            outcome = pickle.dumps(_outcome(pickle.load(jobs), recognizers))
            server.sendall(len(outcome).to_bytes(LENGTH_BYTES, "big") + outcome)


def _outcome(job: Job, recognizers: dict[str, Recognizer]) -> Heard | str:
    """Return what was heard, or what is wrong with the request."""
    if job.graph and recognizers:
        recognizers[job.graph_name] = next(iter(recognizers.values())).with_graph(job.graph)
    elif job.graph:
        rescorer = job.load_rescorer(job.threads) if job.load_rescorer else None
        recognizers[job.graph_name] = Recognizer.load(
            job.model, job.graph, rescorer=rescorer, threads=job.threads
        )
    try:
        seconds = _duration(job.path, job.max_seconds)
        transcribe = recognizers[job.graph_name].transcribe_channels
        return Heard(seconds, transcribe(job.path, job.hotwords, job.script, job.digits))
    except AudioError as error:
        return f"file: {error.cause}: {error.args[2]}"
    except CsasrError as error:
        return str(error)


def _duration(path: Path, most: float) -> float:
    """Go by the samples, as a header can lie and a small file can hold days of silence."""
    samples = 0
    for block in read_blocks(path):
        samples += block.shape[1]
        if samples * len(block) > most * SAMPLE_RATE:
            raise AudioError(path, "audio too long", f"over {most:g} s in all channels. Split it.")
    return samples / SAMPLE_RATE
