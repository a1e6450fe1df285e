import kaldi_native_fbank
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from csasr.audio.config import FbankConfig
from csasr.audio.fbank import compute_fbank


def kaldi_fbank(samples, config):
    """Kaldi's own code, with the options that sherpa-onnx gives it."""
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.samp_freq = 8000
    options.frame_opts.dither = 0
    options.frame_opts.snip_edges = False
    options.mel_opts.num_bins = config.num_bins
    options.mel_opts.low_freq, options.mel_opts.high_freq = config.low_freq, config.high_freq
    fbank = kaldi_native_fbank.OnlineFbank(options)
    fbank.accept_waveform(8000, samples.tolist())
    fbank.input_finished()
    frames = [fbank.get_frame(frame) for frame in range(fbank.num_frames_ready)]
    return np.array(frames, dtype=np.float32).reshape(-1, config.num_bins)


@given(length=st.integers(0, 600), bins=st.sampled_from([23, 64, 80]))
@example(length=0, bins=64)
@example(length=39, bins=64)
@example(length=40, bins=64)
@example(length=30_000, bins=64)
def test_equals_kaldi_at_any_length(length, bins):
    samples = np.random.default_rng(length).normal(0.02, 0.1, length).astype(np.float32)
    config = FbankConfig(num_bins=bins)
    features, expected = compute_fbank(samples, config), kaldi_fbank(samples, config)
    assert (features.shape, features.dtype) == (expected.shape, np.float32)
    np.testing.assert_allclose(features, expected, atol=5e-3)


@pytest.mark.parametrize("level", [0, 1e-5, 0.3])
def test_equals_kaldi_down_to_digital_silence(level):
    samples = np.random.default_rng(0).normal(0, level, 4000).astype(np.float32)
    config = FbankConfig(num_bins=40, low_freq=100, high_freq=4000)
    expected = kaldi_fbank(samples, config)
    np.testing.assert_allclose(compute_fbank(samples, config), expected, atol=5e-3)
