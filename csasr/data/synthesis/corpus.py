"""Speak many prompts in parallel, keeping what an earlier run finished."""

import hashlib
import json
import multiprocessing
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import soundfile
from numpy.typing import NDArray
from tqdm import tqdm

from csasr.audio.reading import SAMPLE_RATE
from csasr.cores import usable_cores
from csasr.files import read_text, replacing


class Speech(NamedTuple):
    """8 kHz samples, and the members of their row in a corpus table: `text`, `speaker`, ..."""

    samples: NDArray[np.float32]
    row: dict[str, Any]


class Prompt(Protocol):
    """Something to say. Its `repr` holds all that decides the result, and names the file."""

    def speak(self, rng: np.random.Generator) -> Speech: ...


def synthesise(prompts: Sequence[Prompt], folder: Path) -> list[dict[str, Any]]:
    """Return a table row for each prompt, with `audio` naming a file in `folder`."""
    missing = [prompt for prompt in prompts if not (folder / f"{_name(prompt)}.json").exists()]
    if missing:
        folder.mkdir(parents=True, exist_ok=True)
        workers = min(usable_cores(), len(missing))
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
            jobs = pool.map(partial(_speak, folder), missing, chunksize=4)
            done = len(prompts) - len(missing)
            for _ in tqdm(jobs, "Speaking", len(prompts), initial=done, disable=None):
                pass
    return [
        {"id": name, "audio": folder / f"{name}.flac"}
        | json.loads(read_text(folder / f"{name}.json"))
        for name in map(_name, prompts)
    ]


def write_table(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows as JSON lines, with each `audio` made relative to the table."""
    with replacing(path) as new, new.open("w", encoding="utf-8") as file:
        for row in rows:
            audio = os.path.relpath(row["audio"], path.parent)
            print(json.dumps({**row, "audio": audio}, ensure_ascii=False), file=file)


def _name(prompt: Prompt) -> str:
    return hashlib.sha256(repr(prompt).encode()).hexdigest()[:16]


def _speak(folder: Path, prompt: Prompt) -> None:
    name = _name(prompt)
    speech = prompt.speak(np.random.default_rng(int(name, 16)))
    soundfile.write(folder / f"{name}.flac", speech.samples.clip(-1, 1), SAMPLE_RATE)
    # The row comes last, so that it shows the audio to be whole.
    with replacing(folder / f"{name}.json") as new:
        new.write_text(json.dumps(speech.row, ensure_ascii=False), encoding="utf-8")
