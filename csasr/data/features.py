"""Filterbanks as tensors, through Lhotse: kaldifeat's where it is installed, else Lhotse's own."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

import lhotse
import torch
from lhotse.features import kaldifeat
from torch import Tensor

from csasr.audio.config import SAMPLE_RATE, FbankConfig
from csasr.audio.fbank import FRAME_LENGTH, compute_fbank
from csasr.audio.reading import Samples


def fbank_batch(
    waves: Sequence[Samples], config: FbankConfig, device: torch.device | str = "cpu"
) -> list[Tensor]:
    """Return each wave's (frames, bins) features on `device`, as `compute_fbank` gives them."""
    extract = kaldifeat_fbank if _has_kaldifeat() else lhotse_fbank
    # Neither library can reflect the edges of a wave that is shorter than a window.
    window = FRAME_LENGTH * config.sample_rate // SAMPLE_RATE
    long_enough = [wave for wave in waves if len(wave) >= window]
    extracted = iter(extract(long_enough, config, torch.device(device)) if long_enough else ())
    return [
        next(extracted)
        if len(wave) >= window
        else torch.from_numpy(compute_fbank(wave, config)).to(device)
        for wave in waves
    ]


def lhotse_fbank(
    waves: Sequence[Samples], config: FbankConfig, device: torch.device
) -> list[Tensor]:
    """Extract one wave at a time: in Lhotse's batches, padding changes the last frames."""
    extractor = _lhotse_extractor(config, device)
    return [extractor.extract(_tensor(wave, device), config.sample_rate) for wave in waves]


def kaldifeat_fbank(
    waves: Sequence[Samples], config: FbankConfig, device: torch.device
) -> list[Tensor]:
    """Extract the frames of all waves as one batch."""
    tensors = [_tensor(wave, device) for wave in waves]
    return list(_kaldifeat_extractor(config, device).extract(tensors, config.sample_rate))


def _tensor(wave: Samples, device: torch.device) -> Tensor:
    return torch.as_tensor(wave, dtype=torch.float32, device=device)


@cache
def _has_kaldifeat() -> bool:
    return find_spec("kaldifeat") is not None


@cache
def _lhotse_extractor(config: FbankConfig, device: torch.device) -> lhotse.Fbank:
    return lhotse.Fbank(
        lhotse.FbankConfig(
            sampling_rate=config.sample_rate,
            num_filters=config.num_bins,
            low_freq=config.low_freq,
            high_freq=config.high_freq,
            device=str(device),
        )
    )


@cache
def _kaldifeat_extractor(config: FbankConfig, device: torch.device) -> kaldifeat.KaldifeatFbank:
    return kaldifeat.KaldifeatFbank(
        kaldifeat.KaldifeatFbankConfig(
            frame_opts=kaldifeat.KaldifeatFrameOptions(sampling_rate=config.sample_rate),
            mel_opts=kaldifeat.KaldifeatMelOptions(
                num_bins=config.num_bins, low_freq=config.low_freq, high_freq=config.high_freq
            ),
            device=str(device),
        )
    )
