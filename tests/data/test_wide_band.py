import numpy as np
import torch

from csasr.audio.config import FbankConfig
from csasr.audio.fbank import compute_fbank
from csasr.data.augment import Augmenter
from csasr.data.config import AugmentConfig
from csasr.data.features import lhotse_fbank

HISS = np.random.default_rng(0).uniform(-0.1, 0.1, 16000).astype(np.float32)


def test_filterbanks_at_16_khz_are_lhotses():
    config = FbankConfig(sample_rate=16000, num_bins=80, high_freq=7600)
    [expected] = lhotse_fbank([HISS], config, torch.device("cpu"))
    assert expected.shape == (100, 80)
    np.testing.assert_allclose(compute_fbank(HISS, config), expected, atol=0.01)


def test_wide_band_audio_passes_through_no_telephone_line():
    chances = {name: 0 for name in AugmentConfig.model_fields if name.endswith("_prob")}
    chances |= {
        f"{name}_prob": 1 for name in ("codec", "band_limit", "packet_loss", "switch_noise")
    }
    heard = Augmenter(AugmentConfig(**chances), 16000)(HISS, np.random.default_rng(0), [0.5])
    np.testing.assert_array_equal(heard, HISS)
