"""Recognition with an exported model. It loads neither torch nor k2."""

from pathlib import Path

import numpy as np

from csasr.audio.reading import Samples, distinct_channels, read_audio
from csasr.errors import CsasrError
from csasr.graph.config import SearchConfig
from csasr.recognizer.graphs import open_graph
from csasr.results import Transcript
from csasr.runtime.named_models import open_model
from csasr.runtime.onnx_model import OnnxModel
from csasr.search.decoder import Decoder

Audio = str | Path | Samples


class Recognizer:
    def __init__(self, model: OnnxModel, decoder: Decoder) -> None:
        self._model, self._decoder = model, decoder

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        graph: str | Path | None = None,
        search: SearchConfig | None = None,
    ) -> "Recognizer":
        """Open a model folder. Without a graph folder, the model's own LM is used."""
        folder = open_model(model)
        network = OnnxModel(folder)
        hlg = open_graph(folder, Path(graph) if graph else None)
        decoder = Decoder(
            hlg, folder.tokens, search or folder.tuning.search, folder.info.frame_shift
        )
        return cls(network, decoder)

    def transcribe(self, audio: Audio) -> Transcript:
        """Recognise a file, or 8 kHz samples in [-1, 1], that has one party's speech."""
        channels = self.transcribe_channels(audio)
        if len(channels) > 1:
            raise CsasrError("The audio's channels differ. Use transcribe_channels to get each.")
        return channels[0]

    def transcribe_channels(self, audio: Audio) -> dict[int, Transcript]:
        """Recognise each channel of a file or of (channels, samples), except copies of another."""
        samples = read_audio(Path(audio)) if isinstance(audio, str | Path) else _checked(audio)
        return {
            channel: self._recognise(samples[channel]) for channel in distinct_channels(samples)
        }

    def _recognise(self, samples: Samples) -> Transcript:
        [lattice] = self._decoder.decode([self._model.log_probs(samples)])
        return lattice.best_path(self._decoder.graph.scales)


def _checked(audio: Samples) -> Samples:
    samples = np.atleast_2d(audio)
    if samples.dtype.kind != "f" or not np.isfinite(samples).all():
        raise CsasrError("Samples must be finite floats in [-1, 1]. Divide 16-bit ones by 32768.")
    if samples.ndim > 2 or len(samples) > 64:
        raise CsasrError(f"Samples must have the shape (channels, samples), not {samples.shape}.")
    return samples.astype(np.float32, copy=False)
