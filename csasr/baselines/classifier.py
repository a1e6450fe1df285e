"""The windowed language classifier, which shares no weights with any recogniser."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from csasr.baselines.config import BaselineTrainConfig
from csasr.baselines.speech import AlignedSpeech
from csasr.data.spec_augment import spec_augment
from csasr.model.acoustic import AcousticModel
from csasr.model.network import ConformerCtc
from csasr.training.checkpoint import drop_previous, resume, save_checkpoint
from csasr.training.config import TrainConfig
from csasr.training.updater import Updater, choose_dtype

logger = logging.getLogger(__name__)

_FRAMES_MULTIPLE = 128  # CPU kernels are compiled for each shape.
_PADDING = -100


class _Widening(nn.Module):
    """A residual layer that lets each frame hear `step` frames further on both sides."""

    def __init__(self, dim: int, step: int) -> None:
        super().__init__()
        self.step, self.norm = step, nn.LayerNorm(dim)
        self.mix = nn.Sequential(nn.Linear(3 * dim, dim), nn.SiLU(), nn.Linear(dim, dim))

    def forward(self, x: Tensor) -> Tensor:
        middle = self.norm(x)
        padded = functional.pad(middle, (0, 0, self.step, self.step))
        return x + self.mix(torch.cat([padded[: len(x)], middle, padded[2 * self.step :]], -1))


class WindowClassifier(nn.Module):
    """A time-delay network, with an output at each depth at which it hears one of the windows.

    Attributes:
        reaches: For each window, the frames that it spans on either side of the middle one.
    """

    feature_mean: Tensor
    feature_std: Tensor

    def __init__(
        self, like: AcousticModel, languages: Sequence[str], config: BaselineTrainConfig
    ) -> None:
        """It has the kind of input layers, and the feature statistics, of `like`."""
        super().__init__()
        self.languages, self.info, dim = tuple(languages), like.info, config.classifier_dim
        self.reaches = sorted({int(one * like.info.frame_rate) // 2 for one in config.windows})
        self.register_buffer("feature_mean", like.network.feature_mean.clone())
        self.register_buffer("feature_std", like.network.feature_std.clone())
        shape = like.info.config.model_copy(update={"dim": dim, "heads": 1, "blocks": 0})
        info = like.info.model_copy(update={"config": shape})
        self.subsampling = ConformerCtc(info, like.tokenizer.tokens).subsampling
        self.stages, self.outputs, heard = nn.ModuleList(), nn.ModuleList(), 0
        for reach in self.reaches:
            layers = []
            while heard < reach:
                layers.append(_Widening(dim, min(reach - heard, max(1, heard))))
                heard += layers[-1].step
            self.stages.append(nn.Sequential(*layers))
            self.outputs.append(
                nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, 1 + len(languages)))
            )
        self.to(like.device)

    def forward(self, features: Tensor) -> Tensor:
        """Map (frames, width) to (windows, output frames, no speech + languages) log-posteriors."""
        x = (features.to(self.feature_mean.device) - self.feature_mean) / self.feature_std
        x, outputs = self.subsampling(x[None])[0].float(), []
        for stage, output in zip(self.stages, self.outputs, strict=True):
            x = stage(x)
            outputs.append(output(x).float())
        return torch.stack(outputs).log_softmax(-1)

    @torch.no_grad()
    def posteriors(self, features: Tensor) -> NDArray[np.float32]:
        if len(features) < self.info.stride:
            return np.empty((len(self.reaches), 0, 1 + len(self.languages)), np.float32)
        return self(features).exp().cpu().numpy()


def train_classifier(
    classifier: WindowClassifier, speech: AlignedSpeech, config: TrainConfig, checkpoint: Path
) -> None:
    """Minimise each window's cross-entropy with the aligned languages, resuming by whole epochs."""
    hidden = [*classifier.subsampling.modules(), *classifier.stages.modules()]
    matrices = [layer.weight for layer in hidden if isinstance(layer, nn.Linear)]
    device = classifier.feature_mean.device
    updater = Updater(classifier, matrices, config, choose_dtype(config, device))
    progress = resume(checkpoint, classifier, updater.optimizers)
    # As many updates as the unified model has.
    cuts = math.ceil(len(speech.numbers) * config.batch_seconds / speech.seconds)
    for epoch in range(progress.epoch, config.epochs):
        rng, losses = np.random.default_rng([config.seed, epoch]), []
        torch.manual_seed(rng.integers(1 << 62))
        order = rng.permutation(speech.numbers).tolist()
        for start in tqdm(range(0, len(order), cuts), leave=False, disable=None):
            numbers = order[start : start + cuts]
            features, labels = _batch(classifier, speech, numbers, epoch, rng)
            with updater.autocast():
                log_probs = classifier(features)
            labels = labels.to(device).repeat(len(log_probs))
            loss = functional.nll_loss(log_probs.flatten(0, 1), labels)
            (loss * updater.loss_scale(progress)).backward()
            done = (epoch + (start + len(numbers) / 2) / len(order)) / config.epochs
            updater.step(done, progress)
            losses.append(loss.item())
        logger.info("Epoch %d/%d: loss %.3f", epoch + 1, config.epochs, np.mean(losses))
        progress.epoch = epoch + 1
        save_checkpoint(checkpoint, classifier, updater.optimizers, progress)
    drop_previous(checkpoint)


def _batch(
    classifier: WindowClassifier,
    speech: AlignedSpeech,
    numbers: Sequence[int],
    epoch: int,
    rng: np.random.Generator,
) -> tuple[Tensor, Tensor]:
    """Return the cuts end to end: a window is short, so few hear two of them."""
    mean, info, parts = classifier.feature_mean.cpu(), classifier.info, []
    pairs = speech.labelled(numbers, epoch, classifier.languages)
    for features, _ in pairs:
        parts.append(spec_augment(features, speech.features.augmenter.config, rng))
        if dropout := info.config.input_dropout:
            parts[-1] = mean + (parts[-1] - mean) * functional.dropout(mean * 0 + 1, dropout)
    labels = torch.from_numpy(np.concatenate([own for _, own in pairs]))
    extra = -len(labels) % _FRAMES_MULTIPLE
    parts.append(mean.expand(extra * info.stride, -1))
    return torch.cat(parts), functional.pad(labels, (0, extra), value=_PADDING)
