"""The one trainer: warm up, align, and go on with noise at the switch points."""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader
from tqdm import tqdm

from csasr.cores import usable_cores
from csasr.errors import CsasrError
from csasr.model.acoustic import AcousticModel
from csasr.model.chunking import Chunking
from csasr.model.device import has_fast_bfloat16
from csasr.model.network import NetworkOutput
from csasr.training.align import align_examples
from csasr.training.batches import Batch, Epoch, FreshFeatures
from csasr.training.checkpoint import resume, save_checkpoint
from csasr.training.config import TrainConfig
from csasr.training.examples import Example
from csasr.training.losses import Objective, valid_frames
from csasr.training.muon import Muon
from csasr.training.viterbi import frames_needed

logger = logging.getLogger(__name__)

_CHECKPOINT_SECONDS = 60
_MAX_GRADIENT_NORM = 1.0
_PRIOR_UPDATE = 0.02
# These terms rest on the network's own alignments, which at first are noise.
_PLAIN_LOSS = {"prior_scale": 0, "lal_weight": 0, "confidence_weight": 0, "causal_lal": False}
_MIN_CHUNK_SECONDS = 0.1
_HISTORY_SECONDS = (0.6, 4.0)


class Trainer:
    def __init__(
        self,
        model: AcousticModel,
        features: FreshFeatures,
        config: TrainConfig,
        checkpoint: Path,
    ) -> None:
        """Resume from `checkpoint` if it exists. It must be of the same data and settings."""
        self.model, self.network = model, model.network
        self.features, self.config, self.checkpoint = features, config, checkpoint
        plain = config.loss.model_copy(update=_PLAIN_LOSS)
        self.objective, self.gentle_objective = (
            Objective(loss, model.tokenizer.tokens, model.info.frame_rate)
            for loss in (config.loss, plain)
        )
        self.bfloat16 = config.bfloat16 and has_fast_bfloat16(model.device)
        self.optimizers = self._make_optimizers()
        self.progress = resume(checkpoint, self.network, self.optimizers)

    def train(self, examples: Sequence[Example]) -> list[dict[str, float]]:
        """Train to the last epoch, and return each epoch's mean losses."""
        progress, config = self.progress, self.config
        while progress.epoch < config.epochs:
            if progress.epoch >= config.align_after and progress.aligned is None:
                progress.aligned = self._align(examples)
                self._save()
            current = self._current(examples)
            first_step, tokenizer = progress.step - progress.batch, self.model.tokenizer
            epoch = Epoch(progress.epoch, first_step, current, self.features, tokenizer, config)
            if progress.step == 0:
                self._measure_features(current)
            with _leaving_cores(_loader_workers()):
                self._run_epoch(epoch)
        return progress.history

    def _make_optimizers(self) -> list[torch.optim.Optimizer]:
        """Return Muon for the hidden weight matrices, and AdamW for the rest."""
        hidden = [*self.network.subsampling.modules(), *self.network.blocks.modules()]
        matrices = [layer.weight for layer in hidden if isinstance(layer, torch.nn.Linear)]
        rest = [own for own in self.network.parameters() if all(own is not m for m in matrices)]
        dtype = torch.bfloat16 if self.bfloat16 else torch.float32
        return [
            Muon(matrices, self.config.weight_decay, dtype),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0),
        ]

    def _current(self, examples: Sequence[Example]) -> Sequence[Example]:
        aligned = self.progress.aligned
        if aligned is None:
            # Until a number's reading is known, a guess would teach the network the wrong words.
            certain = [example for example in examples if len(example.readings) == 1]
            waiting = self.config.align_after < self.config.epochs
            return certain if waiting and 2 * len(certain) >= len(examples) else examples
        choices = (aligned.get(example.cut.id, (0, [])) for example in examples)
        return [
            replace(example, readings=[example.readings[reading]], switch_points=switch_points)
            for example, (reading, switch_points) in zip(examples, choices, strict=True)
        ]

    def _align(self, examples: Sequence[Example]) -> dict[str, tuple[int, list[float]]]:
        needed = [
            example
            for example in examples
            if len(example.readings) > 1 or len({lang for _, lang in example.readings[0]}) > 1
        ]
        return {
            example.cut.id: (alignment.reading, alignment.transcript.switch_points)
            for example, alignment in zip(needed, align_examples(self.model, needed), strict=True)
            if alignment
        }

    def _measure_features(self, examples: Sequence[Example]) -> None:
        sample = examples[:: 1 + len(examples) // 200]
        frames = torch.cat(self.features.read(sample, 0, [self.config.seed]))
        self.network.feature_mean.copy_(frames.mean(0))
        self.network.feature_std.copy_(frames.std(0).clamp(min=1e-3))

    def _run_epoch(self, epoch: Epoch) -> None:
        progress, saved_at = self.progress, time.monotonic()
        loader = DataLoader(
            epoch,
            batch_size=None,
            sampler=range(progress.batch, len(epoch)),
            num_workers=_loader_workers(),
            multiprocessing_context="fork" if _loader_workers() else None,
        )
        title = f"Epoch {epoch.number + 1}/{self.config.epochs}"
        bar = tqdm(loader, title, len(epoch), leave=False, initial=progress.batch, disable=None)
        self.network.train()
        for batch in bar:
            losses = self._step(batch, (epoch.number + (progress.batch + 0.5) / len(epoch)))
            bar.set_postfix(losses, refresh=False)
            progress.sums |= {name: progress.sums.get(name, 0) + v for name, v in losses.items()}
            progress.batch, progress.step = progress.batch + 1, progress.step + 1
            if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                self._save()
                saved_at = time.monotonic()
        means = {name: total / len(epoch) for name, total in progress.sums.items()}
        logger.info("%s: %s", title, ", ".join(f"{name} {v:.3f}" for name, v in means.items()))
        progress.history.append(means)
        progress.epoch, progress.batch, progress.sums = progress.epoch + 1, 0, {}
        self._save()

    def _step(self, batch: Batch, epochs_done: float) -> dict[str, float]:
        config, device = self.config, self.model.device
        # Speeding a cut up can leave it too few frames.
        fits = [
            row
            for row, length in enumerate(batch.lengths.tolist())
            if frames_needed(batch.targets[row]) <= length // self.network.stride
        ]
        if not fits:
            return {}
        rng = np.random.default_rng([config.seed, self.progress.step])
        torch.manual_seed(rng.integers(1 << 62))
        features, lengths = batch.features[fits].to(device), batch.lengths[fits].to(device)
        objective = self.gentle_objective if batch.gentle else self.objective
        chunking, teacher = self._draw_chunking(rng), None
        if chunking and objective.config.causal_lal:
            with torch.no_grad():
                teacher = self._forward(features, lengths, None).tokens
        output = self._forward(features, lengths, chunking)
        targets = [batch.targets[row] for row in fits]
        terms = objective(output, targets, self.network.log_priors, teacher)
        self.network.zero_grad(set_to_none=True)
        terms["loss"].backward()
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
        if not norm.isfinite():
            raise CsasrError("Training diverged. Lower train.learning_rate.")
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = self._learning_rate(epochs_done / config.epochs)
            optimizer.step()
        posteriors = output.tokens.detach()[valid_frames(output.lengths, output.tokens.shape[1])]
        self.network.priors.lerp_(posteriors.exp().mean(0), _PRIOR_UPDATE)
        return {name: value.item() for name, value in terms.items()}

    def _forward(
        self, features: Tensor, lengths: Tensor, chunking: Chunking | None
    ) -> NetworkOutput:
        device = self.model.device.type
        with torch.autocast(device, torch.bfloat16) if self.bfloat16 else nullcontext():
            return self.network(features, lengths, chunking)

    def _draw_chunking(self, rng: np.random.Generator) -> Chunking | None:
        """Chunks are drawn evenly on a log scale, as the short ones need the most practice."""
        config = self.config
        if rng.random() >= config.chunk_prob:
            return None
        seconds = (
            np.exp(rng.uniform(*np.log([_MIN_CHUNK_SECONDS, config.max_chunk]))),
            rng.uniform(*_HISTORY_SECONDS),
            config.look_ahead if rng.random() < config.look_ahead_prob else 0,
        )
        return Chunking(*(round(one * self.model.info.frame_rate) for one in seconds))

    def _learning_rate(self, share_done: float) -> float:
        warmup = self.config.warmup_share
        return self.config.learning_rate * min(share_done / warmup, (1 - share_done) / (1 - warmup))

    def _save(self) -> None:
        save_checkpoint(self.checkpoint, self.network, self.optimizers, self.progress)


def _loader_workers() -> int:
    """Even on two cores, one that augments gains more than a second thread for the network."""
    # Workers must be forked, as an ONNX session can't be pickled.
    return min((usable_cores() + 2) // 4, 8) if sys.platform == "linux" else 0


@contextmanager
def _leaving_cores(count: int) -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, min(threads, usable_cores() - count)))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
