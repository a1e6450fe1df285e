import kaldi_native_fbank
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from csasr.audio.config import FbankConfig
from csasr.audio.fbank import FbankStream, compute_fbank, next_fbanks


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


@given(
    shift=st.integers(1, 20),
    ahead=st.integers(0, 20),
    packets=st.lists(st.integers(1, 2000), min_size=1, max_size=3),
)
def test_streams_give_kaldis_frames_as_soon_as_their_samples_are_in(shift, ahead, packets):
    config, frames = FbankConfig(), shift + ahead
    waves = np.random.default_rng(0).normal(0, 0.1, (len(packets), 9000)).astype(np.float32)
    expected = np.array([kaldi_fbank(wave, config) for wave in waves])
    streams, fed = [FbankStream(frames, shift) for _ in waves], [0] * len(waves)
    for first in range(0, 3 * shift, shift):
        for call, (stream, packet) in enumerate(zip(streams, packets, strict=True)):
            assert stream.missing == 80 * (first + frames) + 60 - fed[call]
            while stream.missing > 0:
                stream.feed(waves[call, fed[call] : fed[call] + packet])
                fed[call] += packet
        wanted = expected[:, first : first + frames]
        np.testing.assert_allclose(next_fbanks(streams, config), wanted, atol=5e-3)


def test_a_streams_frames_are_the_same_to_the_bit_in_any_batch():
    samples, config = np.random.default_rng(0).normal(0, 0.1, 1400), FbankConfig(num_bins=40)

    def last_of(count):
        streams = [FbankStream(16, 16) for _ in range(count)]
        for stream in streams:
            stream.feed(samples)
        return next_fbanks(streams, config)[-1]

    for count in 2, 3, 5, 17:
        np.testing.assert_array_equal(last_of(count), last_of(1))
