"""The one training loop. What it trains, on what and towards what, is a `Task`."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from csasr.errors import CsasrError
from csasr.training.checkpoint import drop_previous, resume, save_checkpoint, trained_state
from csasr.training.config import LoopConfig
from csasr.training.curves import Curves
from csasr.training.loading import loading
from csasr.training.task import Task
from csasr.training.team import ALONE, Team
from csasr.training.updater import Updater, choose_dtype

logger = logging.getLogger(__name__)

_PLOT_EVERY = 10


class Trainer:
    def __init__(
        self,
        task: Task[Any],
        config: LoopConfig,
        checkpoint: Path,
        curves: Path | None = None,
        team: Team = ALONE,
    ) -> None:
        """Resume from `checkpoint` if it exists. It must be of the same data and settings.

        `curves` is a folder for TensorBoard's files.
        """
        self.task, self.config, self.checkpoint, self.team = task, config, checkpoint, team
        self.per_update = -(-config.batches_per_update // team.size) * team.size
        self._places = range(team.rank, self.per_update, team.size)  # Ours in each update.
        # Hosts that chose differently would drift apart.
        dtypes = set(team.gather(choose_dtype(config, next(task.parameters()).device)))
        dtype = dtypes.pop() if len(dtypes) == 1 else torch.float32
        self.updater = Updater(task, task.matrices(), config, dtype)
        self.progress = resume(checkpoint, task, self.updater.optimizers)
        self._parallel: Any = team.parallel(task, self.updater.device)
        self._curves_folder, self._curves = curves if team.leads else None, Curves()

    def train(self) -> list[dict[str, float]]:
        """Train to the last epoch, and return each epoch's mean losses."""
        progress = self.progress
        if progress.epoch < self.config.epochs:
            self._curves = Curves(self._curves_folder, progress.step + 1)
            with _explaining_memory(), closing(self._curves):
                self._try_largest_batches()
                while progress.epoch < self.config.epochs:
                    self._run_epoch()
                    self._finish_epoch()
        if self.team.leads:
            drop_previous(self.checkpoint)
        return progress.history

    def update(self, batches: Iterable[Any], share_done: float) -> dict[str, float]:
        """Make one update from this process's share of its batches, and return its losses."""
        progress, updater = self.progress, self.updater
        means = self._accumulate(batches)
        norm = updater.step(share_done, progress)
        progress.step += 1
        if norm is None:
            return {}
        self.task.after_update(means)
        losses = {name: value.item() for name, value in means.items() if not value.dim()}
        for name, value in losses.items():
            total, count = progress.sums.get(name, (0, 0))
            progress.sums[name] = total + value, count + 1
        if progress.step % _PLOT_EVERY == 1:
            others = {"gradient_norm": norm, "learning_rate": updater.learning_rate(share_done)}
            self._curves.plot("train", losses | others, progress.step)
        return losses

    def _try_largest_batches(self) -> None:
        """Run out of memory now, if at all. The optimisers' state and the sums need room too."""
        parameters = self.updater.parameters
        ballast = [torch.zeros_like(own) for own in parameters * (1 if self.progress.step else 3)]
        self.task.train()
        for batch in self.task.largest_batches():
            with self.updater.autocast():
                loss = self.task(batch, np.random.default_rng(0))["loss"]
            torch.autograd.grad(loss, parameters, allow_unused=True)
        ballast.clear()

    def _run_epoch(self) -> None:
        progress, config, team = self.progress, self.config, self.team
        saved_at = time.monotonic()  # First, as making the batches may take long.
        batches = self.task.batches(progress, self.per_update)
        count = len(batches)
        firsts = range(progress.batch, count, self.per_update)
        # The last update is filled up with the epoch's first batches.
        numbers = [(first + place) % count for first in firsts for place in self._places]
        title, hidden = f"Epoch {progress.epoch + 1}/{config.epochs}", not team.leads or None
        self.task.train()
        with loading(batches, numbers, config.workers, self.updater.device, team) as loaded:
            for first in (bar := tqdm(firsts, title, leave=False, disable=hidden)):
                progress.batch = min(first + self.per_update, count)
                share_done = (progress.epoch + (first + progress.batch) / 2 / count) / config.epochs
                losses = self.update(islice(loaded, len(self._places)), share_done)
                bar.set_postfix(losses, refresh=False)
                if time.monotonic() - saved_at > config.checkpoint_seconds:
                    self._save()
                    saved_at = time.monotonic()

    def _accumulate(self, batches: Iterable[Any]) -> dict[str, Tensor]:
        """Leave the update's gradients in the task, and return the means of its figures."""
        places, results = self._places, []
        scale = self.updater.loss_scale(self.progress) / len(places)
        for place, batch in zip(places, batches, strict=True):
            # Dropout goes by the batch, and not by the process that has it.
            rng = np.random.default_rng([self.config.seed, self.progress.step, place])
            torch.manual_seed(rng.integers(1 << 62))
            waits = self.team.size > 1 and place != places[-1]
            with self._parallel.no_sync() if waits else nullcontext():
                with self.updater.autocast():
                    figures = self._parallel(batch, rng)
                (figures["loss"] * scale).backward()
            results.append({name: value.detach().cpu().numpy() for name, value in figures.items()})
        by_name = defaultdict(list)
        for row in zip(*self.team.gather(results), strict=True):
            for name, value in (item for figures in row for item in figures.items()):
                by_name[name].append(value)
        return {name: torch.as_tensor(np.mean(values, 0)) for name, values in by_name.items()}

    def _finish_epoch(self) -> None:
        progress, config = self.progress, self.config
        progress.epoch += 1
        self._average()
        means = {name: total / count for name, (total, count) in progress.sums.items()}
        means |= self.task.validate() if self.team.leads else {}
        figures = ", ".join(f"{name} {value:.3f}" for name, value in means.items())
        logger.info("Epoch %d/%d: %s", progress.epoch, config.epochs, figures)
        self._curves.plot("epoch", means, progress.step)
        progress.history.append(means)
        progress.batch, progress.sums = 0, {}
        self._save()

    def _average(self) -> None:
        """Keep the mean of the last epochs' weights, and after the last one put it in place."""
        progress, epochs = self.progress, self.config.epochs
        count = progress.epoch - max(0, epochs - self.config.average_epochs)
        for name, value in trained_state(self.task).items() if count > 0 else ():
            if value.is_floating_point():
                latest = value.to("cpu", torch.float32, copy=True)
                mean = progress.tensors.pop(f"mean/{name}", latest).lerp(latest, 1 / count)
                if progress.epoch < epochs:
                    progress.tensors[f"mean/{name}"] = mean
                else:
                    value.copy_(mean)

    def _save(self) -> None:
        if self.team.leads:
            self._curves.flush()
            save_checkpoint(self.checkpoint, self.task, self.updater.optimizers, self.progress)


@contextmanager
def _explaining_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        signs = ("out of memory", "can't allocate memory", "bad_alloc", "ALLOC_FAILED")
        if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in signs):
            raise
        raise CsasrError(
            "A batch does not fit in memory. Halve train.batch_seconds, and double "
            "train.batches_per_update to keep the updates as large."
        ) from error
