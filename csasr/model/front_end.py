"""From 8 kHz samples to the network's input: filterbanks, or a frozen encoder's output."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from csasr.audio.reading import Samples
from csasr.cores import usable_cores
from csasr.data.features import fbank_batch
from csasr.runtime.config import EncoderConfig, ModelConfig
from csasr.runtime.encoder import PretrainedEncoder, encoder_file

logger = logging.getLogger(__name__)


def ensure_encoder(config: EncoderConfig) -> None:
    """Download and convert the encoder, unless that has been done on this machine."""
    if not encoder_file(config).exists():
        logger.info("Converting the encoder of %s, once", config.name)
        from csasr.model.whisper import convert_encoder

        convert_encoder(config, encoder_file(config))


class FrontEnd:
    def __init__(self, config: ModelConfig) -> None:
        self.config = config
        self._encoder = None
        if config.encoder:
            ensure_encoder(config.encoder)
            self._encoder = PretrainedEncoder(config.encoder, threads=1)

    def __call__(
        self, waves: Sequence[Samples], device: torch.device | str = "cpu"
    ) -> list[Tensor]:
        """Return each wave's (frames, width) features."""
        if self._encoder is None:
            return fbank_batch(waves, self.config.fbank, device)
        with ThreadPoolExecutor(usable_cores()) as pool:
            return [torch.from_numpy(f).to(device) for f in pool.map(self._encoder, waves)]
