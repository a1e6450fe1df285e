"""The unified model's training speech, as stretches of one language and as labelled frames."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from lhotse.utils import fastcopy
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from csasr.baselines.runs import Runs, Segment, align_runs, language_runs
from csasr.data.augment import Augmenter
from csasr.model.acoustic import AcousticModel
from csasr.training.align import align_examples
from csasr.training.config import TrainConfig
from csasr.training.examples import Example, Examples
from csasr.training.features import CachedFeatures, FreshFeatures

logger = logging.getLogger(__name__)

_CUTS_AT_ONCE = 128


class AlignedSpeech:
    """Cuts whose runs the unified model has found.

    Augmentation moves speech in time. So with `CachedFeatures` each copy is aligned, and a stretch
    is a slice of it. Otherwise the clean audio is aligned, and a stretch is a shorter cut.
    """

    def __init__(
        self,
        model: AcousticModel,
        features: FreshFeatures,
        examples: Sequence[Example],
        config: TrainConfig,
    ) -> None:
        self.info, self.features, self._config = model.info, features, config
        self._cached = isinstance(features, CachedFeatures)
        self._copies = min(config.copies, config.epochs) if self._cached else 1
        noisy = features.augmenter.config.switch_noise_prob and config.align_after < config.epochs
        self._examples = _with_switches(model, examples) if self._cached and noisy else examples
        self._runs: dict[int, list[Runs]] = {}
        for start in tqdm(range(0, len(examples), _CUTS_AT_ONCE), "Aligning", disable=None):
            self._align(model, range(start, min(len(examples), start + _CUTS_AT_ONCE)))
        self.numbers = list(self._runs)
        self.seconds = sum(example.cut.duration for example in examples)
        if failed := len(examples) - len(self.numbers):
            logger.warning("The baselines go without %d cuts too short to be aligned.", failed)

    def stretches(self, lang: str, margin: float) -> tuple[list[Example], FreshFeatures]:
        """Return a language's stretches, with up to `margin` seconds more, and their features."""
        rng, shift = np.random.default_rng(self._config.seed), self.info.frame_shift
        examples, places = [], {}
        for number, copies in self._runs.items():
            whole, first = self._examples[number].cut, copies[0]
            for run, (words, own) in enumerate(zip(first.words, first.segments, strict=True)):
                if own.lang != lang:
                    continue
                margins = rng.integers(round(margin / shift) + 1, size=(len(copies), 2)).tolist()
                padded = [
                    runs.segments[run].padded(before, after, runs.frames)
                    for runs, (before, after) in zip(copies, margins, strict=True)
                ]
                _, start, end = padded[0]
                cut = fastcopy(
                    whole,
                    id=f"{whole.id}#{run}",
                    start=whole.start + start * shift,
                    duration=(end - start) * shift,
                )
                switches = [(at - start) * shift for at in own[1:] if 0 < at < first.frames]
                examples.append(Example(cut, [words], switches))
                places[cut.id] = number, padded
        return examples, _Slices(self, places) if self._cached else self.features

    def labelled(
        self, numbers: Sequence[int], epoch: int, languages: Sequence[str]
    ) -> list[tuple[Tensor, NDArray[np.int64]]]:
        """Return the features of these cuts in an epoch, with `Runs.labels` for each frame."""
        runs = [self._runs[number][self.copy(epoch)] for number in numbers]
        features = self.read(numbers, epoch) if self._cached else self._augmented(numbers, epoch)
        pairs = []
        for own, heard in zip(runs, features, strict=True):
            frames = len(heard) // self.info.stride
            labels = own.labels(languages)[np.arange(frames) * own.frames // frames]
            pairs.append((heard[: frames * self.info.stride], labels))
        return pairs

    def copy(self, epoch: int) -> int:
        return epoch % self._config.epochs % self._copies

    def read(self, numbers: Sequence[int], epoch: int) -> list[Tensor]:
        """Return the copies that the unified model read in this epoch, or else clean features."""
        epoch %= self._config.epochs
        examples = [self._examples[number] for number in numbers]
        if epoch < self._config.align_after:
            examples = [replace(example, switch_points=()) for example in examples]
        try:
            return self.features.read_gentle(examples, epoch)
        except FileNotFoundError:
            self.features.prepare(examples, epoch)
            return self.features.read_gentle(examples, epoch)

    @cached_property
    def _unpaused(self) -> FreshFeatures:
        """Without added pauses, the clean audio's labels only have to be stretched."""
        effects = self.features.augmenter.config.model_copy(update={"pause_prob": 0})
        return FreshFeatures(
            self.features.front_end, Augmenter(effects, self.features.augmenter.rate)
        )

    def _augmented(self, numbers: Sequence[int], epoch: int) -> list[Tensor]:
        examples = []
        for number in numbers:
            later = self._runs[number][0].segments[1:]
            switches = [segment.start * self.info.frame_shift for segment in later]
            examples.append(replace(self._examples[number], switch_points=switches))
        return self._unpaused.read(examples, epoch, [self._config.seed, epoch])

    def _align(self, model: AcousticModel, numbers: Sequence[int]) -> None:
        """The first copy chooses the reading. A cut that fails in any copy is left out."""
        readings = [self._examples[number].readings for number in numbers]
        found = []
        for copy in range(self._copies):
            found.append(align_runs(model, self.read(numbers, copy), readings))
            readings = [
                [runs.reading] if runs else own
                for runs, own in zip(found[-1], readings, strict=True)
            ]
        for number, *copies in zip(numbers, *found, strict=True):
            if all(copies):
                self._runs[number] = copies


class _Slices(FreshFeatures):
    def __init__(self, speech: AlignedSpeech, places: dict[str, tuple[int, list[Segment]]]) -> None:
        """`places` has, for each stretch's id, its cut's number and its place in each copy."""
        super().__init__(speech.features.front_end, speech.features.augmenter)
        self._speech, self._places = speech, places

    def durations(self, examples: Examples, seed: Sequence[int]) -> NDArray[np.float64]:
        places = (self._places[one.cut.id][1][self._speech.copy(seed[-1])] for one in examples)
        return np.array([end - start for _, start, end in places]) * self._speech.info.frame_shift

    def read(self, examples: Sequence[Example], epoch: int, seed: Sequence[int]) -> list[Tensor]:
        return self.read_gentle(examples, epoch)

    def read_gentle(self, examples: Sequence[Example], epoch: int) -> list[Tensor]:
        speech = self._speech
        numbers, places = zip(*(self._places[example.cut.id] for example in examples), strict=True)
        return [
            copies[speech.copy(epoch)].of(whole, speech.info.stride)
            for whole, copies in zip(speech.read(numbers, epoch), places, strict=True)
        ]


def _with_switches(model: AcousticModel, examples: Sequence[Example]) -> list[Example]:
    """Give cuts their switch points, which name the copies that have switch noise."""
    mixed = [example for example in examples if len(language_runs(example.readings[0])) > 1]
    points = {
        example.cut.id: alignment.transcript.switch_points
        for example, alignment in zip(mixed, align_examples(model, mixed), strict=True)
        if alignment
    }
    return [replace(one, switch_points=points.get(one.cut.id, ())) for one in examples]
