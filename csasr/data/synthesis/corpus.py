"""Speak many prompts in parallel, keeping what an earlier run finished."""

import hashlib
import io
import json
import logging
import multiprocessing
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import soundfile
from numpy.typing import NDArray
from tqdm import tqdm

from csasr.audio.reading import SAMPLE_RATE
from csasr.cores import usable_cores
from csasr.errors import CsasrError
from csasr.files import read_text, replacing

logger = logging.getLogger(__name__)


class UnspeakableError(CsasrError):
    """A text that cannot be spoken. The message is a clause that says why."""


class Speech(NamedTuple):
    """8 kHz samples, and the members of their row in a corpus table: `text`, `speaker`, ..."""

    samples: NDArray[np.float32]
    row: dict[str, Any]


class Prompt(Protocol):
    """Something to say. Its `repr` holds all that decides the result, and names the file."""

    def speak(self, rng: np.random.Generator) -> Speech: ...


def synthesise(
    prompts: Sequence[Prompt], folder: Path, jobs: int | None = None
) -> list[dict[str, Any]]:
    """Return a table row for each prompt, with `audio` naming a file in `folder`.

    A prompt that cannot be spoken is named in a warning, and has no row. `jobs` is the number of
    processes, by default one for each core.
    """
    named = {prompt_id(prompt): prompt for prompt in prompts}
    missing = [prompt for name, prompt in named.items() if not (folder / f"{name}.json").exists()]
    if missing:
        folder.mkdir(parents=True, exist_ok=True)
        workers = min(jobs or usable_cores(), len(missing))
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(workers, context, _end_with_parent) as pool:
            failures = pool.map(partial(_speak, folder), missing, chunksize=4)
            done = len(prompts) - len(missing)
            try:
                for failure in tqdm(failures, "Speaking", len(prompts), initial=done, disable=None):
                    if failure:
                        logger.warning(failure)
            except BrokenProcessPool as error:
                raise CsasrError(
                    "A synthesis process was killed, perhaps for want of memory. What was spoken "
                    "is kept: run again to go on, with fewer jobs."
                ) from error
    return [
        {"id": name, "audio": folder / f"{name}.flac"} | json.loads(read_text(row))
        for name in map(prompt_id, prompts)
        if (row := folder / f"{name}.json").exists()
    ]


def write_table(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows as JSON lines, with each `audio` made relative to the table."""
    with replacing(path) as new, new.open("w", encoding="utf-8") as file:
        for row in rows:
            audio = os.path.relpath(row["audio"], path.parent)
            print(json.dumps({**row, "audio": audio}, ensure_ascii=False), file=file)


def prompt_id(prompt: Prompt) -> str:
    return hashlib.sha256(repr(prompt).encode()).hexdigest()[:16]


def _end_with_parent() -> None:
    """Keep a worker from waiting for ever, with its model in memory, if its parent is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _speak(folder: Path, prompt: Prompt) -> str | None:
    """Write a prompt's files, or return why it cannot be spoken."""
    name = prompt_id(prompt)
    try:
        speech = prompt.speak(np.random.default_rng(int(name, 16)))
    except UnspeakableError as error:
        return f"Left out {prompt}: {error}."
    flac = io.BytesIO()  # libsndfile does not tell of a disk that fills as it closes a file.
    soundfile.write(flac, speech.samples.clip(-1, 1), SAMPLE_RATE, format="FLAC")
    with replacing(folder / f"{name}.flac") as new:
        new.write_bytes(flac.getvalue())
    # The row comes last, so that it shows the audio to be whole.
    with replacing(folder / f"{name}.json") as new:
        new.write_text(json.dumps(speech.row, ensure_ascii=False), encoding="utf-8")
    return None
