"""An epoch's batches. Each depends only on the seed, the epoch and its number, so it can resume."""

import hashlib
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset
from tqdm import tqdm

from csasr.audio.prosody import PROSODY_WIDTH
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

    def duration(self, example: Example, seed: Sequence[int]) -> float:
        """Return the seconds that `read` gives with this seed, so that batches need no padding."""
        return self.augmenter.duration(example.cut.duration, _generator(example, seed))

    def read(self, examples: Sequence[Example], epoch: int, seed: Sequence[int]) -> list[Tensor]:
        waves = [
            self.augmenter(load_samples(one.cut), _generator(one, seed), one.switch_points)
            for one in examples
        ]
        return self.front_end(waves)

    def read_gentle(self, examples: Sequence[Example], epoch: int) -> list[Tensor]:
        """Return the easiest features that can be had at no extra cost."""
        return self.front_end([load_samples(example.cut) for example in examples])


class CachedFeatures(FreshFeatures):
    """For a costly front end: epochs take turns over a few augmented copies, kept as float16.

    Switch noise needs alignment, so cuts that switch are encoded anew once they are aligned.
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
        seed = [epoch % self._copies]
        for group in tqdm(groups, "Encoding", unit="batch", disable=None if groups else True):
            paths = [self._path(example, epoch) for example in group]
            for path, features in zip(paths, super().read(group, epoch, seed), strict=True):
                with replacing(path) as new:
                    np.save(new, features.half().numpy())

    def duration(self, example: Example, seed: Sequence[int]) -> float:
        return float(example.cut.duration)

    def read(self, examples: Sequence[Example], epoch: int, seed: Sequence[int]) -> list[Tensor]:
        return self.read_gentle(examples, epoch)

    def read_gentle(self, examples: Sequence[Example], epoch: int) -> list[Tensor]:
        return [torch.from_numpy(np.load(self._path(one, epoch))).float() for one in examples]

    def _path(self, example: Example, epoch: int) -> Path:
        audio = hashlib.sha256(load_samples(example.cut).tobytes()).hexdigest()[:24]
        name = f"{audio}-{epoch % self._copies}"
        if example.switch_points and (chance := self.augmenter.config.switch_noise_prob):
            name += f"-switch{chance}"
        return self._folder / audio[:2] / f"{name}.npy"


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
        self.number, self._seed = number, (config.seed, number)
        self._features, self._tokenizer = features, tokenizer
        durations = np.array([features.duration(example, self._seed) for example in examples])
        batches = _draw_batches(durations, config.batch_seconds, np.random.default_rng(self._seed))
        self._batches = [[examples[index] for index in batch] for batch in batches]
        gentle_steps = min(config.gentle_steps, len(self) * config.epochs // 2)
        self._gentle_batches = gentle_steps - first_step
        features.prepare(examples, number)

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, index: int) -> Batch:
        examples = self._batches[index]
        rng = np.random.default_rng([*self._seed, index])
        if gentle := index < self._gentle_batches:
            features = self._features.read_gentle(examples, self.number)
        else:
            augmented = self._features.read(examples, self.number, self._seed)
            config = self._features.augmenter.config
            spared = PROSODY_WIDTH if self._features.front_end.config.prosody else 0
            features = [spec_augment(one, config, rng, spared) for one in augmented]
        lengths = [len(one) for one in features]
        frames = -(-max(lengths) // _PAD_TO) * _PAD_TO
        padded = torch.zeros(len(features), frames, features[0].shape[1])
        for row, one in zip(padded, features, strict=True):
            row[: len(one)] = one
        targets = [example.target(self._tokenizer) for example in examples]
        return Batch(padded, torch.tensor(lengths), targets, gentle)


def _generator(example: Example, seed: Sequence[int]) -> np.random.Generator:
    return np.random.default_rng([*seed, zlib.crc32(example.cut.id.encode())])


def _draw_batches(
    durations: NDArray[np.float64], seconds: float, rng: np.random.Generator
) -> list[list[int]]:
    """Group cuts of about the same length, in a random order.

    Lhotse's samplers would do, but they fail on the torch that the locked k2 needs.
    """
    batches: list[list[int]] = [[]]
    for index in np.argsort(durations * rng.uniform(0.98, 1.02, len(durations))):
        if batches[-1] and (len(batches[-1]) + 1) * durations[index] > seconds:
            batches.append([])
        batches[-1].append(index)
    return [batches[index] for index in rng.permutation(len(batches))]
