"""Training the Conformer-CTC: warm up, align, and go on with noise at the switch points."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from csasr.data.cuts import load_samples
from csasr.model.acoustic import AcousticModel
from csasr.model.chunking import Chunking
from csasr.training.alignments import align_corpus, as_aligned, is_aligned
from csasr.training.batches import Batch, Epoch
from csasr.training.checkpoint import Progress
from csasr.training.config import TrainConfig
from csasr.training.examples import Example, Examples
from csasr.training.features import FreshFeatures
from csasr.training.losses import Objective, torch_ctc_loss, valid_frames
from csasr.training.task import Task
from csasr.training.team import ALONE, Team

_PRIOR_UPDATE = 0.02
# These terms rest on the network's own alignments, which at first are noise.
_PLAIN_LOSS = {"prior_scale": 0, "lal_weight": 0, "confidence_weight": 0, "causal_lal": False}
_MIN_CHUNK_SECONDS = 0.1
_HISTORY_SECONDS = (0.6, 4.0)
_SAMPLE_CUTS = 200
_LEAST_DEV_SECONDS = 0.1


class CtcTask(Task[Batch]):
    def __init__(
        self,
        model: AcousticModel,
        features: FreshFeatures,
        examples: Sequence[Example],
        config: TrainConfig,
        dev: Sequence[Example] = (),
        team: Team = ALONE,
    ) -> None:
        """The examples must be `trainable`."""
        super().__init__()
        self.model, self.network = model, model.network
        self.features, self.config, self.team = features, config, team
        self.examples = Examples.of(examples, model.tokenizer)
        self.dev = [one for one in _sample(dev) if one.cut.duration >= _LEAST_DEV_SECONDS]
        self.objective, self.gentle_objective = (
            Objective(loss, model.tokenizer.tokens, model.info.frame_rate)
            for loss in (config.loss, config.loss.model_copy(update=_PLAIN_LOSS))
        )

    def batches(self, progress: Progress, per_update: int) -> Epoch:
        config, team, examples = self.config, self.team, self._current(progress)
        self.features.prepare(examples.take(slice(team.rank, None, team.size)), progress.epoch)
        team.gather(None)  # Each reads what the others have prepared.
        if (self.network.feature_std == 1).all():  # A trained model keeps its own.
            frames = torch.cat(self.features.read(_sample(examples), 0, [config.seed]))
            self.network.feature_mean.copy_(frames.mean(0))
            self.network.feature_std.copy_(frames.std(0).clamp(min=1e-3))
        epoch = Epoch(progress.epoch, examples, self.features, self.model, config)
        gentle = min(config.gentle_steps * per_update, len(epoch) * config.epochs // 2)
        epoch.gentle_batches = gentle - (progress.step * per_update - progress.batch)
        return epoch

    def largest_batches(self) -> Iterator[Batch]:
        return Epoch(0, self.examples, self.features, self.model, self.config).largest()

    def matrices(self) -> list[Tensor]:
        hidden = [*self.network.subsampling.modules(), *self.network.blocks.modules()]
        return [layer.weight for layer in hidden if isinstance(layer, nn.Linear)]

    def forward(self, batch: Batch, rng: np.random.Generator) -> dict[str, Tensor]:
        device = self.model.device
        features, lengths = batch.features.to(device), batch.lengths.to(device)
        objective = self.gentle_objective if batch.gentle else self.objective
        chunking, teacher = self._draw_chunking(rng), None
        if chunking and objective.config.causal_lal:
            with torch.no_grad():
                teacher = self.network(features, lengths, None).tokens
            torch.clear_autocast_cache()  # Its copies of the weights would pass on no gradient.
        output = self.network(features, lengths, chunking)
        with torch.autocast(device.type, enabled=False):
            terms = objective(output, batch.targets, self.network.log_priors, teacher)
            valid = valid_frames(output.lengths, output.tokens.shape[1]).flatten().float()
            posteriors = valid @ output.tokens.detach().flatten(0, 1).exp() / valid.sum()
        return terms | {"posteriors": posteriors}

    def after_update(self, means: Mapping[str, Tensor]) -> None:
        self.network.priors.lerp_(means["posteriors"].to(self.model.device), _PRIOR_UPDATE)

    def validate(self) -> dict[str, float]:
        """Return the plain CTC loss per frame, of clean audio heard whole."""
        if not self.dev:
            return {}
        scores = self.model.log_probs([load_samples(example.cut) for example in self.dev])
        lengths = torch.tensor(list(map(len, scores)))
        targets = [example.target(self.model.tokenizer) for example in self.dev]
        losses = torch.cat(
            [
                torch_ctc_loss(torch.from_numpy(own)[None], length[None], [target])
                for own, length, target in zip(scores, lengths, targets, strict=True)
            ]
        )
        fits = losses.isfinite()
        return {"dev_ctc": (losses[fits].sum() / lengths[fits].sum().clamp(min=1)).item()}

    def _current(self, progress: Progress) -> Examples:
        examples, config = self.examples, self.config
        if progress.epoch >= config.align_after:
            if not is_aligned(progress.tensors):
                progress.tensors |= align_corpus(self.model, examples, self.team)
            return as_aligned(examples, progress.tensors)
        # Until a number's reading is known, a guess would teach the network the wrong words.
        certain = examples.take(~examples.rows["unsure"])
        waiting = config.align_after < config.epochs and 2 * len(certain) >= len(examples)
        return certain if waiting else examples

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


def _sample(examples: Sequence[Example]) -> Sequence[Example]:
    return examples[:: 1 + len(examples) // _SAMPLE_CUTS]
