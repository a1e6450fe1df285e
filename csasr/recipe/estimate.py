"""The time and disk that a run will take, from a trial on a sample of its corpus."""

import json
import logging
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from csasr.cluster.config import ClusterConfig
from csasr.cores import usable_cores
from csasr.data.config import PrepareConfig
from csasr.data.entries import Entry, Problem
from csasr.data.report import describe
from csasr.data.segments import cut_segments
from csasr.data.sources import read_source
from csasr.data.store import write_samples
from csasr.errors import CsasrError
from csasr.recipe.config import CorpusConfig, RecipeConfig
from csasr.recipe.runner import run_recipe
from csasr.recipe.stages.train import make_task
from csasr.recipe.work_dir import WorkDir
from csasr.training.team import ALONE
from csasr.training.trainer import Trainer

# The sample is runs of rows from evenly spread places, as rows of one call are read together.
_PLACES, _RUN = 16, 16
_MAX_UPDATES, _TRIAL_SECONDS = 12, 15
# Two checkpoints, each with the optimiser's state and a running mean, then the model and exports.
_COPIES_OF_WEIGHTS = 12
_FILE_OVERHEAD = 2500  # Bytes for each cut: half a block, and its line of the manifest.


@dataclass(frozen=True)
class Estimate:
    """Times are in seconds, and sizes in bytes."""

    audio_seconds: float
    utterances: int
    device: str
    cutting_time: float
    training_time: float
    cuts_size: float
    other_size: float
    free_size: float

    def summary(self) -> str:
        return (
            f"About {self.audio_seconds / 3600:.3g} hours in {self.utterances} utterances.\n"
            f"Time: {_clock(self.cutting_time)} for the cuts on one core, and "
            f"{_clock(self.training_time)} to train on {self.device}. Decoding comes on top.\n"
            f"Disk: {self.cuts_size / 1e9:.2f} GB of cuts and {self.other_size / 1e9:.2f} GB of "
            f"models and caches. {self.free_size / 1e9:.1f} GB is free."
        )


def estimate(config: RecipeConfig, work: WorkDir) -> Estimate:
    """Stage 0 must have run. The trial's files are removed again."""
    sources = work.sources()
    listings = {name: read_source(source).entries for name, source in sources.items()}
    rows = {name: len(entries) for name, entries in listings.items()}
    trained = sum(count for name, count in rows.items() if name.partition("-")[0] == "train")
    shares = {"dev": config.prepare.dev_fraction, "test": config.prepare.test_fraction}
    trained -= round(rows["train"] * sum(own for name, own in shares.items() if name not in rows))
    step = max(_RUN, rows["train"] // _PLACES)
    sample = [e for at in range(0, rows["train"], step) for e in listings["train"][at : at + _RUN]]
    with tempfile.TemporaryDirectory(prefix=".estimate", dir=work.root) as scratch, _quietly():
        trial, started = WorkDir(Path(scratch).resolve()), time.perf_counter()
        seconds = _write_sample(sample, config.prepare, trial.root)
        small = _on_sample(config, trial.root)
        run_recipe(small, trial, 0, 1)
        cutting = time.perf_counter() - started
        run_recipe(small, trial, 2, 2)
        device, once, each_epoch, weights, scores = _try_training(small, trial)
        cached = sum(path.stat().st_size for path in (trial.cache / "features").rglob("*.npy"))
    total = sum(rows.values())
    audio, train_audio = (seconds * count / len(sample) for count in (total, trained))
    used = min(train_audio, 3600 * (config.prepare.train_hours or train_audio))
    copies = min(config.train.copies, config.train.epochs) * used / seconds
    return Estimate(
        audio_seconds=audio,
        utterances=total,
        device=device,
        cutting_time=cutting * total / len(sample),
        training_time=copies * once * bool(cached) + config.train.epochs * each_epoch * used,
        cuts_size=2 * config.prepare.sample_rate * audio + _FILE_OVERHEAD * total,
        other_size=_COPIES_OF_WEIGHTS * weights + copies * cached + scores * (audio - train_audio),
        free_size=shutil.disk_usage(work.root).free,
    )


def _write_sample(entries: Sequence[Entry], config: PrepareConfig, folder: Path) -> float:
    """Write the usable ones as a corpus, and return their seconds."""
    seconds, rows, problems = 0.0, list[str](), []
    for _, group in groupby(entries, key=lambda entry: entry.audio):
        for result in cut_segments(list(group), config):
            if isinstance(result, Problem):
                problems.append(result)
                continue
            write_samples(audio := folder / f"{len(rows)}.wav", result.samples, config.sample_rate)
            rows.append(json.dumps({"audio": audio.name, "text": result.entry.text}) + "\n")
            seconds += len(result.samples) / config.sample_rate
    if not rows:
        raise CsasrError(
            "\n".join(["Nothing in a sample is usable.", *describe("Dropped", problems)])
        )
    (folder / "train.jsonl").write_text("".join(rows))
    (folder / "dev.jsonl").write_text("".join(rows[::_RUN]))
    return seconds


def _on_sample(config: RecipeConfig, folder: Path) -> RecipeConfig:
    held_out = dict.fromkeys(["dev", "test"], folder / "dev.jsonl")
    changes = {
        "corpus": CorpusConfig(source=folder / "train.jsonl", sets=held_out),
        "prepare": PrepareConfig(sample_rate=config.prepare.sample_rate, min_duration=0.01),
        "cluster": ClusterConfig(),
    }
    return config.model_copy(update=changes)


def _try_training(config: RecipeConfig, trial: WorkDir) -> tuple[str, float, float, int, int]:
    """Return the device, and what training costs there.

    That is the time to get the sample ready, the time for each second of audio in an epoch, the
    bytes of the weights, and those of a second's scores.
    """
    task, _ = make_task(config, trial, ALONE)
    loop = config.train.model_copy(update={"batches_per_update": 1})
    trainer, info = Trainer(task, loop, trial.checkpoints / "none.safetensors"), task.model.info
    started = time.perf_counter()
    epoch = task.batches(trainer.progress, 1)
    once, epoch.gentle_batches = time.perf_counter() - started, 0
    task.train()
    paces, deadline = list[float](), time.perf_counter() + _TRIAL_SECONDS
    while len(paces) < 2 or (len(paces) < _MAX_UPDATES and time.perf_counter() < deadline):
        started = time.perf_counter()
        batch = epoch[len(paces) % len(epoch)]
        loaded = time.perf_counter()
        trainer.update([batch], 0.01)
        # A large corpus fills with speech what a sample's batch has as padding.
        heard = batch.features.shape[:2].numel() / info.stride / info.frame_rate
        loaders = config.train.workers or max(1, usable_cores() // 2)
        paces.append(max((loaded - started) / loaders, time.perf_counter() - loaded) / heard)
    weights = 4 * sum(own.numel() for own in task.parameters())
    scores = 4 * info.frame_rate * len(task.model.tokenizer.tokens)
    return str(task.model.device), once, statistics.median(paces[1:]), weights, scores


@contextmanager
def _quietly() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _clock(seconds: float) -> str:
    return f"{seconds / 3600:.1f} hours" if seconds >= 5400 else f"{seconds / 60:.1f} minutes"
