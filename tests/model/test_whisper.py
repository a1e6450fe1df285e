import numpy as np
import pytest
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from csasr.audio.reading import resample
from csasr.errors import CsasrError
from csasr.model.front_end import FrontEnd
from csasr.model.whisper import load_encoder
from csasr.runtime.config import EncoderConfig, ModelConfig
from csasr.runtime.encoder import PretrainedEncoder
from tests.tiny_recipe import say


def test_on_thirty_seconds_it_is_the_encoder_of_transformers(tiny_whisper):
    samples = np.zeros(30 * 16000, np.float32)
    speech = resample(say("मेरा loan")[0], 8000, 16000)
    samples[: len(speech)] = speech
    mel = WhisperFeatureExtractor()(samples, sampling_rate=16000, return_tensors="pt")
    with torch.no_grad():
        expected = WhisperModel.from_pretrained(tiny_whisper).encoder(mel.input_features)[0]
        actual = load_encoder(EncoderConfig(name=str(tiny_whisper)))(torch.tensor(samples)[None])
    torch.testing.assert_close(actual, expected, atol=2e-3, rtol=0)


def test_the_int8_encoder_stays_close_to_the_float_one(tiny_whisper):
    config, samples = EncoderConfig(name=str(tiny_whisper)), say("मेरा loan")[0]
    [actual] = FrontEnd(ModelConfig(encoder=config))([samples])
    padded = np.pad(resample(samples, 8000, 16000), (0, 16000))
    with torch.no_grad():
        expected = load_encoder(config)(torch.tensor(padded)[None])[0]
    assert len(actual) == len(samples) // 160
    assert (actual - expected[: len(actual)]).abs().mean() < 0.02


def test_an_encoder_that_was_never_converted_says_what_to_run():
    with pytest.raises(CsasrError, match="csasr export"):
        PretrainedEncoder(EncoderConfig())
