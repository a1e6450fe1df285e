"""The frozen pretrained front end. Training and serving run the same ONNX file."""

import hashlib
import logging
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.cache import cache_folder
from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.runtime.config import EncoderConfig
from csasr.runtime.session import open_session
from csasr.runtime.whisper.mel import FRAME_RATE, MAX_FRAMES, log_mel

logger = logging.getLogger(__name__)

_NETWORK, _PADDING = "encoder.onnx", "padding.npz"
_SILENT_FRAMES = 15


def encoder_folder(config: EncoderConfig) -> Path:
    """Return where the converted encoder is kept, for all models that use it."""
    digest = hashlib.sha256(config.model_dump_json().encode()).hexdigest()[:8]
    return cache_folder() / "encoders" / f"{Path(config.name).name}-{digest}"


class PretrainedEncoder:
    def __init__(self, config: EncoderConfig, threads: int = 0) -> None:
        """Load the encoder. The first use on a machine downloads and converts it."""
        folder = encoder_folder(config)
        if not folder.exists():
            _convert(config, folder)
        try:
            self._session = open_session(folder / _NETWORK, threads)
            self._padding = dict(np.load(folder / _PADDING))
        except Exception as error:  # NumPy's errors for a damaged archive share no narrower base.
            raise CsasrError(f"{folder} is damaged. Delete it, and it is made again.") from error
        self._bins = int(self._padding.pop("bins"))

    def __call__(self, samples: Samples) -> NDArray[np.float32]:
        """Map up to 30 s of 8 kHz audio to (frames, width) at 50 frames a second."""
        frames = len(samples) * FRAME_RATE // SAMPLE_RATE
        mel = log_mel(samples, self._bins, min(frames + _SILENT_FRAMES, MAX_FRAMES))
        return self._session.run(None, {"mel": mel, **self._padding})[0][:frames]


def _convert(config: EncoderConfig, folder: Path) -> None:
    from csasr.runtime.whisper.convert import convert_encoder

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                logger.info("Fetching and converting the encoder of %s, once", config.name)
                with replacing(folder) as new:
                    new.mkdir()
                    convert_encoder(config, new / _NETWORK, new / _PADDING)
    except OSError as error:
        raise CsasrError(
            f"The encoder cannot be kept in {folder.parent}: {error.strerror or error}. "
            "Make room there, or set XDG_CACHE_HOME to another folder."
        ) from error
