"""A pretrained encoder's output, kept in the work folder so that no clip is encoded twice."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from csasr.audio.reading import Samples
from csasr.data.augment import Augmenter
from csasr.data.spec_augment import SPEC_AUGMENT_SETTINGS
from csasr.files import replacing
from csasr.model.acoustic import AcousticModel
from csasr.model.front_end import FrontEnd
from csasr.recipe.config import RecipeConfig
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.work_dir import WorkDir
from csasr.training.features import CachedFeatures, FreshFeatures


class CachingFrontEnd(FrontEnd):
    """Files are float16 and go by the audio's content, so work folders can share them."""

    def __init__(self, front_end: FrontEnd, folder: Path) -> None:
        self.config, self._front_end, self._folder = front_end.config, front_end, folder

    def __call__(
        self, waves: Sequence[Samples], device: torch.device | str = "cpu"
    ) -> list[Tensor]:
        names = [hashlib.sha256(wave.tobytes()).hexdigest()[:24] for wave in waves]
        paths = [self._folder / name[:2] / f"{name}.npy" for name in names]
        missing = {path: wave for path, wave in zip(paths, waves, strict=True) if not path.exists()}
        if missing:
            encoded = self._front_end(list(missing.values()))
            for path, features in zip(missing, encoded, strict=True):
                with replacing(path) as new:
                    np.save(new, features.half().numpy())
        return [torch.from_numpy(np.load(path)).to(device, torch.float32) for path in paths]


def caching(front_end: FrontEnd, work: WorkDir) -> FrontEnd:
    """Return a front end that uses the work folder's cache. Filterbanks are not worth keeping."""
    if not (encoder := front_end.config.encoder):
        return front_end
    return CachingFrontEnd(front_end, work.cache / "encoded" / fingerprint(encoder))


def training_features(config: RecipeConfig, work: WorkDir) -> FreshFeatures:
    front_end, augmenter = (
        FrontEnd(config.model),
        Augmenter(config.augment, config.prepare.sample_rate),
    )
    if not config.model.encoder:
        return FreshFeatures(front_end, augmenter)
    # The files' names say whether they have switch noise, so the others serve any chance of it.
    plain = config.augment.model_copy(update={"switch_noise_prob": 0.0})
    name = fingerprint([config.model.encoder, plain.model_dump(exclude=SPEC_AUGMENT_SETTINGS)])
    return CachedFeatures(front_end, augmenter, work.cache / "features" / name, config.train.copies)


def load_model(work: WorkDir) -> AcousticModel:
    """Return the work folder's model, with a front end that uses its cache."""
    model = AcousticModel.load(work.model)
    model.front_end = caching(model.front_end, work)
    return model
