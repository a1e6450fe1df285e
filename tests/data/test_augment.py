import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from csasr.data.augment import Augmenter
from csasr.data.codecs import transcode
from csasr.data.config import AugmentConfig
from csasr.data.effects import equalise
from csasr.data.spec_augment import spec_augment

PROBABILITIES = [name for name in AugmentConfig.model_fields if name.endswith("_prob")]


def augment(samples, switch_points=(), seed=0, **settings):
    """Apply only the effects that `settings` turns on."""
    config = AugmentConfig(**dict.fromkeys(PROBABILITIES, 0) | settings)
    return Augmenter(config)(samples, np.random.default_rng(seed), switch_points)


def tone(hertz, seconds=1):
    return (0.25 * np.sin(2 * np.pi * hertz * np.arange(8000 * seconds) / 8000)).astype(np.float32)


def decibels(samples, reference):
    return 10 * np.log10(np.mean(samples**2) / np.mean(reference**2))


def test_with_every_effect_off_nothing_changes(voice):
    np.testing.assert_array_equal(augment(voice, [1.0]), voice)


@given(
    length=st.integers(0, 3) | st.integers(0, 3000),
    level=st.sampled_from([0, 1e-6, 1, 3]),
    seed=st.integers(0, 1000),
    switch_points=st.lists(st.floats(-1, 1), max_size=3),
)
def test_all_effects_give_valid_audio_that_the_seed_decides(
    voice, length, level, seed, switch_points
):
    samples, settings = voice[:length] * level, dict.fromkeys(PROBABILITIES, 1)
    first = augment(samples, switch_points, seed, **settings)
    np.testing.assert_array_equal(augment(samples, switch_points, seed, **settings), first)
    np.testing.assert_array_equal(samples, voice[:length] * level)
    assert first.dtype == np.float32
    assert (np.abs(first) <= 1).all()
    assert length / 1.1 - 1 <= len(first) <= length / 0.9 + 1 + 2 * 0.8 * 8000


def test_speed_changes_length_and_pitch():
    quick = augment(tone(400), speed_prob=1, speed=(1.25, 1.25))
    assert len(quick) == 6400
    np.testing.assert_allclose(quick[100:-100], tone(500)[100:6300], atol=0.005)


def test_reverb_starts_with_the_sound_and_decays_as_asked():
    click = np.zeros(8000, np.float32)
    click[1000] = 0.5
    heard = augment(click, reverb_prob=1, reverb_rt60=(0.5, 0.5))
    assert np.abs(heard).argmax() == 1000
    assert np.abs(heard[:1000]).max() < 1e-6
    assert decibels(heard[3001:3801], heard[1001:1801]) == pytest.approx(-30, abs=2)
    assert decibels(heard, click) == pytest.approx(0, abs=0.01)


def test_noise_spans_its_range_of_ratios(voice):
    ratios = [decibels(voice, augment(voice, seed=s, noise_prob=1) - voice) for s in range(100)]
    assert -2.01 < min(ratios) < 0
    assert 28 < max(ratios) < 30.01


def test_switch_noise_moves_with_a_pause():
    paused = augment(tone(500), [0.5], pause_prob=1)
    noisy = augment(tone(500), [0.5], pause_prob=1, switch_noise_prob=1)
    start, changed = np.flatnonzero(paused)[0], np.flatnonzero(noisy != paused)
    assert start > 400
    assert np.median(changed) == pytest.approx(start + 4000, abs=80)


def test_the_equaliser_gives_each_frequency_its_gain():
    gains = np.array([0, -6, 3, 9, 0])
    for hertz, expected in (1000, -6), (1500, -1.5), (3000, 9):
        assert decibels(equalise(tone(hertz), gains), tone(hertz)) == pytest.approx(
            expected, abs=0.1
        )


def test_band_limiting_keeps_the_band_in_place_and_cuts_the_rest():
    line = {"band_limit_prob": 1, "band_low_hz": (300, 300), "band_high_hz": (3400, 3400)}
    gains = {hz: decibels(augment(tone(hz), **line), tone(hz)) for hz in (100, 300, 3400, 3850)}
    assert [gains[300], gains[3400]] == pytest.approx([-3, -3], abs=0.1)
    assert max(gains[100], gains[3850]) < -24
    np.testing.assert_allclose(augment(tone(1000), **line)[200:-200], tone(1000)[200:-200], 0, 1e-3)


def test_gain_is_in_decibels_and_clips(voice):
    np.testing.assert_allclose(augment(voice, gain_prob=1, gain_db=(-20, -20)), voice / 10, 1e-5)
    assert augment(voice, gain_prob=1, gain_db=(30, 30)).max() == 1


def test_codecs_are_drawn_by_weight(voice):
    clip, weights = voice[:400], {"g711-alaw": 3, "gsm": 1, "opus": 0}
    heard = [augment(clip, seed=s, codec_prob=1, codecs=weights).tobytes() for s in range(100)]
    alaw, gsm = (heard.count(transcode(clip, codec).tobytes()) for codec in ("g711-alaw", "gsm"))
    assert alaw + gsm == 100
    assert 65 <= alaw <= 85


def test_whole_packets_are_lost_at_about_the_rate():
    sent = tone(437, seconds=100)
    received = augment(sent, packet_loss_prob=1, packet_loss_rate=(0.05, 0.05))
    changed = (received != sent).reshape(-1, 160).mean(axis=1)
    assert ((changed == 0) | (changed > 0.95)).all()
    assert (changed > 0).mean() == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("speed", [1.0, 0.8, 1.25])
@pytest.mark.parametrize("seed", range(3))
def test_switch_noise_is_at_0_to_5_db_and_moves_with_speed(voice, speed, seed):
    call = transcode(voice, "g711-ulaw")
    settings = {"speed_prob": 1, "speed": (speed, speed), "switch_noise_prob": 1}
    clean = augment(call, [], seed, **settings)
    noise = augment(call, [1.5], seed, **settings) - clean
    first, last = np.flatnonzero(noise)[[0, -1]]
    assert [first / 8000, last / 8000] == pytest.approx(1.5 / speed + np.array([-0.1, 0.1]), 0.002)
    assert -0.05 < decibels(clean[first:last], noise[first:last]) < 5.05


@pytest.mark.parametrize("bins", [64, 768])
def test_spec_augment_masks_scale_with_the_features(bins):
    features = torch.arange(200.0 * bins).reshape(200, bins)
    original = features.clone()
    config = AugmentConfig(spec_augment_prob=1, freq_masks=1, time_masks=1)
    rng = np.random.default_rng(0)
    bands, spans = [], []
    for _ in range(60):
        masked = spec_augment(features, config, rng)
        changed = masked != features
        assert torch.equal(masked[changed], features.mean(0).expand(200, bins)[changed])
        bands.append(changed.all(dim=0).sum().item() / bins)
        spans.append(changed.all(dim=1).sum().item() / 200)
    assert 0.12 < max(bands) <= 0.15
    assert 0.04 < max(spans) <= 0.05
    assert torch.equal(features, original)


def test_spared_columns_get_no_frequency_mask():
    config = AugmentConfig(spec_augment_prob=1, freq_masks=50, freq_mask_fraction=1, time_masks=0)
    features = torch.randn(20, 12)
    changed = spec_augment(features, config, np.random.default_rng(0), spared=4) != features
    assert changed.any(0).tolist() == [True] * 8 + [False] * 4


@pytest.mark.parametrize("seed", range(8))
def test_the_duration_is_known_beforehand(seed):
    augmenter, samples = Augmenter(AugmentConfig(pause_prob=0.5)), np.full(8000, 0.1, np.float32)
    speed, before, after = timing = augmenter.draw_timing(rng := np.random.default_rng(seed))
    assert abs(len(augmenter(samples, rng, (), timing)) - (8000 / speed + before + after)) <= 1


@pytest.mark.parametrize("frames", [0, 1])
def test_spec_augment_takes_the_shortest_features(frames):
    features, config = torch.ones(frames, 64), AugmentConfig(spec_augment_prob=1)
    assert torch.equal(spec_augment(features, config, np.random.default_rng(0)), features)


@pytest.mark.parametrize(
    "settings",
    [{"noise_prob": 2}, {"speed": (1.1, 0.9)}, {"codecs": {"g729": 1}}, {"codecs": {"gsm": 0}}],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        AugmentConfig(**settings)
