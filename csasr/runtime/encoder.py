"""The frozen pretrained front end. Training and serving run the same ONNX file."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csasr.audio.reading import SAMPLE_RATE, resample
from csasr.cache import cache_folder
from csasr.errors import CsasrError
from csasr.runtime.config import EncoderConfig
from csasr.runtime.session import open_session

_RATE = 16000
_MAX_SAMPLES = 30 * _RATE
_SAMPLES_PER_FRAME = SAMPLE_RATE // 50


def encoder_file(config: EncoderConfig) -> Path:
    """Return where the converted encoder is kept, for all models that use it."""
    digest = hashlib.sha256(config.model_dump_json().encode()).hexdigest()[:8]
    return cache_folder() / f"{Path(config.name).name}-{digest}.onnx"


class PretrainedEncoder:
    def __init__(self, config: EncoderConfig, threads: int = 0) -> None:
        path = encoder_file(config)
        if not path.exists():
            raise CsasrError(
                f"The encoder {config.name} has not been converted on this machine. "
                "Run `csasr export --model DIR` once."
            )
        self._session = open_session(path, threads)

    def __call__(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """Map 20 ms to 30 s of 8 kHz audio to (frames, width) at 50 frames a second."""
        # Whisper learnt on audio padded to 30 s. A second of that brings it much closer to home.
        wide = np.pad(resample(samples, SAMPLE_RATE, _RATE), (0, _RATE))[:_MAX_SAMPLES]
        features = self._session.run(None, {"samples": wide[None]})[0][0]
        return features[: len(samples) // _SAMPLES_PER_FRAME]
