"""A model's log-probabilities for a table of utterances, computed once, and scores against it."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from call_clips import Clip, with_noise

from csasr.audio.reading import read_audio
from csasr.cache import cache_folder
from csasr.files import read_lines, replacing
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.onnx_model import OnnxModel
from csasr.runtime.windows import LogProbs
from csasr.scoring.score import Scores, score
from csasr.scoring.utterances import Utterance

T = TypeVar("T")
Noise = tuple[Path, float]
"""The folder of recorded noises, and an SNR in dB."""


@dataclass
class HeardSet:
    texts: list[str]
    log_probs: list[LogProbs]
    frame_shift: float

    @property
    def seconds(self) -> float:
        return sum(map(len, self.log_probs)) * self.frame_shift

    def first(self, seconds: float) -> "HeardSet":
        ends = np.cumsum([len(own) for own in self.log_probs]) * self.frame_shift
        count = 1 + int(ends.searchsorted(seconds))
        return HeardSet(self.texts[:count], self.log_probs[:count], self.frame_shift)

    def score(self, hypotheses: Sequence[str], hotwords: Iterable[str] | None = None) -> Scores:
        refs, hyps = (
            {str(i): Utterance.from_text(str(i), text) for i, text in enumerate(texts)}
            for texts in (self.texts, hypotheses)
        )
        return score(refs, hyps, hotwords)


def hear_table(model: ModelFolder, table: Path, noise: Noise | None = None) -> HeardSet:
    """`table` has JSON lines of `audio` and `text`, as in a recipe's `data/corpus`."""
    rows = [json.loads(line) for line in read_lines(table)]
    path = scores_file(model, table, noise)
    if not path.exists():
        network = OnnxModel(model)
        clips = [
            Clip(row.get("id", str(nth)), read_audio(table.parent / row["audio"])[0])
            for nth, row in enumerate(rows)
        ]
        clips = with_noise(clips, *noise) if noise else clips
        heard = [network.log_probs(clip.samples) for clip in clips]
        with replacing(path) as partial:
            np.savez(partial, *heard)
    log_probs = list(np.load(path).values())
    return HeardSet([row["text"] for row in rows], log_probs, model.info.frame_shift)


def scores_file(model: ModelFolder, table: Path, noise: Noise | None = None) -> Path:
    key = hashlib.sha256(model.onnx_file.read_bytes() + table.read_bytes() + bytes(table.resolve()))
    key.update(str(noise or "").encode())
    return cache_folder() / "benchmarks" / f"{key.hexdigest()[:32]}.npz"


def timed(job: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """Return the job's result, and the fewest CPU seconds that it took."""
    spent = []
    for _ in range(repeats):
        started = time.process_time()
        result = job()
        spent.append(time.process_time() - started)
    return result, min(spent)
