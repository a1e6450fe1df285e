"""The features of training cuts: augmented anew each time, or kept if they are costly."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from csasr.data.augment import Augmenter, Timing
from csasr.data.cuts import load_samples
from csasr.files import replacing
from csasr.model.front_end import FrontEnd
from csasr.training.examples import Example, Examples, key_of

# An epoch's cuts share this many draws of speed and pauses, so all lengths are known at once.
_TIMINGS = 1024


class FreshFeatures:
    """Augments a cut anew each time that it is read."""

    def __init__(self, front_end: FrontEnd, augmenter: Augmenter) -> None:
        self.front_end, self.augmenter = front_end, augmenter

    def prepare(self, examples: Sequence[Example], epoch: int) -> None:
        """Do the work that has to come before `read` in this epoch."""

    def durations(self, examples: Examples, seed: Sequence[int]) -> NDArray[np.float64]:
        """Return the seconds that `read` gives with this seed, so that batches need no padding."""
        return self.augmented_durations(examples, seed)

    def augmented_durations(self, examples: Examples, seed: Sequence[int]) -> NDArray[np.float64]:
        kinds, own = np.unique(examples.rows["key"] % _TIMINGS, return_inverse=True)
        speed, before, after = np.array([self._timing(kind, seed) for kind in kinds])[own].T
        return examples.rows["seconds"] / speed + (before + after) / self.augmenter.rate

    def read(self, examples: Sequence[Example], epoch: int, seed: Sequence[int]) -> list[Tensor]:
        waves = []
        for one in examples:
            key, samples = key_of(one.cut.id), load_samples(one.cut)
            rng, timing = np.random.default_rng([*seed, key]), self._timing(key % _TIMINGS, seed)
            waves.append(self.augmenter(samples, rng, one.switch_points, timing))
        return self.front_end(waves)

    def read_gentle(self, examples: Sequence[Example], epoch: int) -> list[Tensor]:
        """Return the easiest features that can be had at no extra cost."""
        return self.front_end([load_samples(example.cut) for example in examples])

    def _timing(self, kind: int, seed: Sequence[int]) -> Timing:
        return self.augmenter.draw_timing(np.random.default_rng([*seed, kind, 1]))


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

    def durations(self, examples: Examples, seed: Sequence[int]) -> NDArray[np.float64]:
        return examples.rows["seconds"].astype(np.float64)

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
