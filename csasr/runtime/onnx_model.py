"""An exported model: from 8 kHz samples to the scores that a search reads."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from csasr.audio.fbank import compute_fbank
from csasr.audio.prosody import compute_prosody
from csasr.audio.reading import Samples
from csasr.errors import CsasrError
from csasr.runtime.config import ModelConfig
from csasr.runtime.encoder import PretrainedEncoder
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.session import open_network
from csasr.runtime.windows import LogProbs, run_in_windows


class OnnxModel:
    def __init__(self, folder: ModelFolder, threads: int = 0) -> None:
        """Load the network. Each call uses up to `threads` cores, or with 0, all of them."""
        self._frame_rate, self._columns = folder.info.frame_rate, len(folder.tokens)
        self._path = folder.exported(folder.onnx_file)
        self._session = open_network(self._path, threads)
        config = folder.info.config
        self._front_end: Callable[[Samples], NDArray[np.float32]] = (
            PretrainedEncoder(config.encoder, threads)
            if config.encoder
            else partial(_features, config=config)
        )

    def log_probs(self, samples: Samples) -> LogProbs:
        """Return (frames, tokens), with the tuned priors applied and the tags folded into blank."""
        return run_in_windows(self._run, [samples], self._frame_rate, self._columns)[0]

    def _run(self, windows: Sequence[Samples]) -> list[LogProbs]:
        outputs = []
        for features in map(self._front_end, windows):
            inputs = {"features": features[None], "lengths": np.array([len(features)], np.int64)}
            try:
                outputs.append(self._session.run(["log_probs"], inputs)[0][0])
            except Exception as error:  # ONNX Runtime's errors share no narrower base.
                remedy = "If it is another model's, run `csasr export`."
                raise CsasrError(f"{self._path} failed. {remedy} {error}") from error
        return outputs


def _features(samples: Samples, config: ModelConfig) -> NDArray[np.float32]:
    fbank = compute_fbank(samples, config.fbank)
    return np.hstack([fbank, compute_prosody(samples)]) if config.prosody else fbank
