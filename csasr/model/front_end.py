"""From 8 kHz samples to the network's input: filterbanks, or a frozen encoder's output."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import torch
from torch import Tensor

from csasr.audio.prosody import compute_prosody
from csasr.audio.reading import Samples
from csasr.cores import usable_cores
from csasr.data.features import fbank_batch
from csasr.runtime.config import ModelConfig
from csasr.runtime.encoder import PretrainedEncoder


class FrontEnd:
    def __init__(self, config: ModelConfig) -> None:
        self.config = config

    @cached_property
    def _encoder(self) -> PretrainedEncoder | None:
        return PretrainedEncoder(self.config.encoder, threads=1) if self.config.encoder else None

    def __call__(
        self, waves: Sequence[Samples], device: torch.device | str = "cpu"
    ) -> list[Tensor]:
        """Return each wave's (frames, width) features."""
        if self._encoder is None:
            return self._filterbanks(waves, device)
        with ThreadPoolExecutor(usable_cores()) as pool:
            return [torch.from_numpy(f).to(device) for f in pool.map(self._encoder, waves)]

    def _filterbanks(self, waves: Sequence[Samples], device: torch.device | str) -> list[Tensor]:
        fbanks = fbank_batch(waves, self.config.fbank, device)
        if not self.config.prosody:
            return fbanks
        return [
            torch.hstack([fbank, torch.from_numpy(compute_prosody(wave)).to(device)])
            for fbank, wave in zip(fbanks, waves, strict=True)
        ]
