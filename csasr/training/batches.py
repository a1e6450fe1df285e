"""An epoch's batches. Each depends only on the seed, the epoch and its number, so it can resume."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset
from tqdm import tqdm

from csasr.data.augment import Augmenter
from csasr.data.cuts import load_samples
from csasr.data.spec_augment import spec_augment
from csasr.files import replacing
from csasr.model.front_end import FrontEnd
from csasr.text.tokenizer import Tokenizer
from csasr.training.config import TrainConfig
from csasr.training.examples import Example

# CPU kernels are compiled for each shape, so lengths are rounded up to make few of them.
_PAD_TO = 16


class Batch(NamedTuple):
    features: Tensor  # (batch, frames, width)
    lengths: Tensor
    targets: list[list[int]]
    gentle: bool


class FreshFeatures:
    """Augments a cut anew each time that it is read."""

    def __init__(self, front_end: FrontEnd, augmenter: Augmenter) -> None:
        self.front_end, self.augmenter = front_end, augmenter

    def prepare(self, examples: Sequence[Example], epoch: int) -> None:
        """Do the work that has to come before `read` in this epoch."""

    def read(
        self, examples: Sequence[Example], epoch: int, rng: np.random.Generator
    ) -> list[Tensor]:
        waves = [self.augmenter(load_samples(one.cut), rng, one.switch_points) for one in examples]
        return self.front_end(waves)

    def read_gentle(self, examples: Sequence[Example], epoch: int) -> list[Tensor]:
        """Return the easiest features that can be had at no extra cost."""
        return self.front_end([load_samples(example.cut) for example in examples])


class CachedFeatures(FreshFeatures):
    """For a costly front end: epochs take turns over a few augmented copies, kept as float16.

    A copy is made when it is first needed, so only those made after alignment have switch noise.
    The `folder` must be that of these settings of the front end and the augmenter alone.
    """

    def __init__(
        self, front_end: FrontEnd, augmenter: Augmenter, folder: Path, copies: int
    ) -> None:
        super().__init__(front_end, augmenter)
        self._folder, self._copies = folder, copies

    def prepare(self, examples: Sequence[Example], epoch: int) -> None:
        missing = [example for example in examples if not self._path(example, epoch).exists()]
        groups = [missing[start : start + 32] for start in range(0, len(missing), 32)]
        for group in tqdm(groups, "Encoding", unit="batch", disable=None if groups else True):
            paths = [self._path(example, epoch) for example in group]
            rng = np.random.default_rng(list(paths[0].name.encode()))
            for path, features in zip(paths, super().read(group, epoch, rng), strict=True):
                with replacing(path) as new:
                    np.save(new, features.half().numpy())

    def read(
        self, examples: Sequence[Example], epoch: int, rng: np.random.Generator
    ) -> list[Tensor]:
        return self.read_gentle(examples, epoch)

    def read_gentle(self, examples: Sequence[Example], epoch: int) -> list[Tensor]:
        return [torch.from_numpy(np.load(self._path(one, epoch))).float() for one in examples]

    def _path(self, example: Example, epoch: int) -> Path:
        audio = hashlib.sha256(load_samples(example.cut).tobytes()).hexdigest()[:24]
        return self._folder / audio[:2] / f"{audio}-{epoch % self._copies}.npy"


class Epoch(Dataset[Batch]):
    def __init__(
        self,
        number: int,
        first_step: int,
        examples: Sequence[Example],
        features: FreshFeatures,
        tokenizer: Tokenizer,
        config: TrainConfig,
    ) -> None:
        self.number, self._seed = number, config.seed
        self._features, self._tokenizer = features, tokenizer
        rng = np.random.default_rng([config.seed, number])
        self._batches = _draw_batches(examples, config.batch_seconds, rng)
        gentle_steps = min(config.gentle_steps, len(self) * config.epochs // 2)
        self._gentle_batches = gentle_steps - first_step
        features.prepare(examples, number)

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, index: int) -> Batch:
        examples = self._batches[index]
        rng = np.random.default_rng([self._seed, self.number, index])
        if gentle := index < self._gentle_batches:
            features = self._features.read_gentle(examples, self.number)
        else:
            augmented = self._features.read(examples, self.number, rng)
            features = [
                spec_augment(one, self._features.augmenter.config, rng) for one in augmented
            ]
        lengths = [len(one) for one in features]
        frames = -(-max(lengths) // _PAD_TO) * _PAD_TO
        padded = torch.zeros(len(features), frames, features[0].shape[1])
        for row, one in zip(padded, features, strict=True):
            row[: len(one)] = one
        targets = [example.target(self._tokenizer) for example in examples]
        return Batch(padded, torch.tensor(lengths), targets, gentle)


def _draw_batches(
    examples: Sequence[Example], seconds: float, rng: np.random.Generator
) -> list[list[Example]]:
    """Group cuts of about the same length, in a random order.

    Lhotse's samplers would do, but they fail on the torch that the locked k2 needs.
    """
    durations = np.array([example.cut.duration for example in examples])
    batches: list[list[Example]] = [[]]
    for index in np.argsort(durations * rng.uniform(0.95, 1.05, len(examples))):
        if batches[-1] and (len(batches[-1]) + 1) * durations[index] > seconds:
            batches.append([])
        batches[-1].append(examples[index])
    return [batches[index] for index in rng.permutation(len(batches))]
