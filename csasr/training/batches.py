"""An epoch's batches. Each depends only on the seed, the epoch and its number, so it can resume."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from csasr.audio.prosody import PROSODY_WIDTH
from csasr.data.spec_augment import spec_augment
from csasr.model.acoustic import AcousticModel
from csasr.training.config import TrainConfig
from csasr.training.examples import Examples
from csasr.training.features import FreshFeatures
from csasr.training.viterbi import frames_needed

# CPU kernels are compiled for each shape, so lengths are rounded up to make few of them.
_PAD_TO = 16
# Other epochs draw other speeds and batches, which can be a little larger.
_HEADROOM = 1.1


class Batch(NamedTuple):
    features: Tensor  # (batch, frames, width)
    lengths: Tensor
    targets: list[list[int]]
    gentle: bool


class Epoch:
    """Its first `gentle_batches` have clean audio."""

    def __init__(
        self,
        number: int,
        examples: Examples,
        features: FreshFeatures,
        model: AcousticModel,
        config: TrainConfig,
    ) -> None:
        self._number, self._seed, self.gentle_batches = number, (config.seed, number), 0
        self._examples, self._features = examples, features
        self._tokenizer, self._info = model.tokenizer, model.info
        durations, rng = features.durations(examples, self._seed), np.random.default_rng(self._seed)
        self._batches = draw_batches(durations, config.batch_seconds, rng)

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, index: int) -> Batch:
        examples = [self._examples[number] for number in self._batches[index]]
        rng = np.random.default_rng([*self._seed, index])
        if gentle := index < self.gentle_batches:
            features = self._features.read_gentle(examples, self._number)
        else:
            augmented = self._features.read(examples, self._number, self._seed)
            config = self._features.augmenter.config
            spared = PROSODY_WIDTH if self._info.config.prosody else 0
            features = [spec_augment(one, config, rng, spared) for one in augmented]
        return self._collate(features, [one.target(self._tokenizer) for one in examples], gentle)

    def largest(self) -> Iterator[Batch]:
        """Yield the batches with the most frames and the most attention, with noise for audio."""
        seconds = self._features.augmented_durations(self._examples, self._seed)
        longest = np.array([seconds[batch].max() for batch in self._batches])
        padded = longest * list(map(len, self._batches))
        rate = self._info.frame_rate * self._info.stride
        for index in dict.fromkeys([(padded * longest).argmax(), padded.argmax()]):
            noise = torch.randn(
                1 + int(_HEADROOM * longest[index] * rate), self._info.feature_width
            )
            targets = [self._examples[n].target(self._tokenizer) for n in self._batches[index]]
            yield self._collate([noise] * len(targets), targets, gentle=False)

    def _collate(self, features: Sequence[Tensor], targets: list[list[int]], gentle: bool) -> Batch:
        """Pad the features. A cut that was sped up until its tokens don't fit is stretched."""
        lengths = [
            max(len(one), frames_needed(target) * self._info.stride)
            for one, target in zip(features, targets, strict=True)
        ]
        frames = -(-max(lengths) // _PAD_TO) * _PAD_TO
        padded = torch.zeros(len(features), frames, self._info.feature_width)
        for row, one, length in zip(padded, features, lengths, strict=True):
            row[:length] = (
                one if length == len(one) else one[torch.linspace(0, len(one) - 1, length).long()]
            )
        return Batch(padded, torch.tensor(lengths), targets, gentle)


def draw_batches(
    durations: NDArray[np.float64], seconds: float, rng: np.random.Generator
) -> list[NDArray[np.intp]]:
    """Group the numbers of cuts of about the same length, in a random order.

    Lhotse's bucketing sampler pads more, and must read an epoch again to resume in it.
    """
    order = np.argsort(durations * rng.uniform(0.98, 1.02, len(durations)))
    starts = [0]
    for place, duration in enumerate(durations[order].tolist()):
        if place > starts[-1] and (place - starts[-1] + 1) * duration > seconds:
            starts.append(place)
    batches = np.split(order, starts[1:])
    return [batches[index] for index in rng.permutation(len(batches))]
