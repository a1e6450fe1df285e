import numpy as np
import pytest
import torch

from csasr.audio.config import FbankConfig
from csasr.audio.fbank import compute_fbank
from csasr.audio.reading import read_audio
from csasr.data.features import fbank_batch, kaldifeat_fbank, lhotse_fbank

CPU = torch.device("cpu")
CONFIGS = [FbankConfig(), FbankConfig(num_bins=40, low_freq=100, high_freq=4000)]


@pytest.fixture(params=["lhotse", "kaldifeat"])
def extract(request):
    pytest.importorskip(request.param)
    return {"lhotse": lhotse_fbank, "kaldifeat": kaldifeat_fbank}[request.param]


def noises(lengths):
    rng = np.random.default_rng(0)
    return [rng.normal(0, 0.1, length).astype(np.float32) for length in lengths]


def assert_equal_to_light(features, waves, config):
    for extracted, wave in zip(features, waves, strict=True):
        torch.testing.assert_close(
            extracted, torch.from_numpy(compute_fbank(wave, config)), atol=0.01, rtol=0
        )


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("lengths", [[8000], [8000, 8000], [200, 239, 240, 8041, 12345]])
def test_extractors_agree(extract, config, lengths):
    waves = noises(lengths)
    assert_equal_to_light(extract(waves, config, CPU), waves, config)


def test_extractors_agree_on_real_speech(extract, public_data):
    paths = sorted((public_data / "speech" / "mucs-hi-en" / "audio").iterdir())
    waves = [read_audio(path)[0] for path in paths]
    assert waves
    assert_equal_to_light(extract(waves, FbankConfig(), CPU), waves, FbankConfig())


def test_a_batch_may_hold_silence_and_tiny_waves():
    waves = [*noises([0, 3, 900, 40, 199, 200]), np.zeros(800, np.float32)]
    assert_equal_to_light(fbank_batch(waves, FbankConfig(), "cpu"), waves, FbankConfig())
    assert fbank_batch([], FbankConfig(), "cpu") == []
