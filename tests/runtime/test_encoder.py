import shutil

import numpy as np
import pytest
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from csasr.audio.reading import resample
from csasr.errors import CsasrError
from csasr.runtime.config import EncoderConfig
from csasr.runtime.encoder import PretrainedEncoder, encoder_folder
from csasr.runtime.whisper.mel import log_mel
from csasr.runtime.whisper.padding import summarise
from tests.tiny_recipe import say


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("csasr.runtime.encoder.cache_folder", lambda: tmp_path / "cache")


@pytest.fixture(scope="module")
def speech():
    return say("मेरा loan अभी तक pass नहीं हुआ")[0]


def peer_mel(speech, bins=80):
    wide = resample(speech, 8000, 16000)
    mel = WhisperFeatureExtractor(bins)(wide, sampling_rate=16000).input_features
    return mel - mel.max() + 1.2


@pytest.mark.parametrize("bins", [80, 128])
@pytest.mark.parametrize("gain", [1, 0.001])
def test_the_mel_features_are_those_of_transformers_at_any_level(speech, bins, gain):
    np.testing.assert_allclose(
        log_mel(gain * speech, bins, 1500), peer_mel(speech, bins), atol=2e-3
    )


def test_a_short_clip_comes_close_to_the_real_model_on_thirty_seconds(speech):
    name = "openai/whisper-tiny"
    encoder, mel = WhisperModel.from_pretrained(name).encoder, torch.tensor(peer_mel(speech))
    actual = torch.tensor(PretrainedEncoder(EncoderConfig(name=name))(speech))
    with torch.no_grad():
        expected = encoder(mel)[0][0, : len(actual)]
    assert len(actual) == len(speech) // 160
    likeness = torch.cosine_similarity(actual - actual.mean(0), expected - expected.mean(0))
    assert likeness.mean() > 0.93


def test_attention_to_a_summary_equals_attention_to_keys_that_repeat():
    rng = np.random.default_rng(0)
    keys = rng.normal(size=(2, 20, 8)).astype(np.float32)[:, rng.integers(20, size=500)]
    values, query = rng.normal(size=(2, 500, 8)).astype(np.float32), rng.normal(size=(2, 1, 8))
    means, mean_values, weights = summarise(keys, values)
    expected = 2.4 * np.exp(query @ keys.swapaxes(1, 2)) @ values
    actual = np.exp(query @ means.swapaxes(1, 2) + weights) @ mean_values
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-2)


def test_a_copy_in_a_folder_stands_in_for_the_hub(tiny_whisper, speech, tmp_path, monkeypatch):
    monkeypatch.setenv("CSASR_PRETRAINED", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    config = EncoderConfig(name="owner/whisper-absent")
    with pytest.raises(CsasrError, match=f"model.safetensors.*{tmp_path}/owner/whisper-absent"):
        PretrainedEncoder(config)
    shutil.copytree(tiny_whisper, tmp_path / config.name)
    assert PretrainedEncoder(config)(speech).shape == (len(speech) // 160, 48)


def test_a_conversion_that_fails_leaves_nothing_behind(tiny_whisper, tmp_path):
    weights = shutil.copytree(tiny_whisper, tmp_path / "copy") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    config = EncoderConfig(name=str(weights.parent))
    with pytest.raises(CsasrError, match=r"model\.safetensors is damaged"):
        PretrainedEncoder(config)
    assert not [path for path in encoder_folder(config).parent.iterdir() if path.is_dir()]


def test_a_damaged_conversion_names_the_folder_to_delete(tiny_whisper):
    config = EncoderConfig(name=str(tiny_whisper))
    PretrainedEncoder(config)
    (encoder_folder(config) / "padding.npz").write_bytes(b"PK")
    with pytest.raises(CsasrError, match="Delete it"):
        PretrainedEncoder(config)
