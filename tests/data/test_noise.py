import numpy as np
import pytest
import soundfile

from csasr.data import noise
from csasr.data.noise import NoiseBank, add_noise
from csasr.errors import CsasrError


@pytest.mark.parametrize("snr_db", [-2, 0, 25])
def test_noise_is_added_at_the_ratio_asked_for(voice, snr_db):
    added = add_noise(voice, NoiseBank().draw(len(voice), np.random.default_rng(0)), snr_db) - voice
    assert 10 * np.log10(np.mean(voice**2) / np.mean(added**2)) == pytest.approx(snr_db, abs=0.01)


def test_silence_on_either_side_changes_nothing(voice):
    silence = np.zeros_like(voice)
    np.testing.assert_array_equal(add_noise(voice, silence, 0), voice)
    np.testing.assert_array_equal(add_noise(silence, voice, 0), silence)


def test_generated_noise_varies_from_hum_to_hiss():
    rng, bank = np.random.default_rng(0), NoiseBank()
    spectra = np.abs(np.fft.rfft([bank.draw(8000, rng) for _ in range(40)])) ** 2
    centroids_hz = spectra @ np.arange(4001) / spectra.sum(axis=1)
    assert centroids_hz.min() < 200
    assert centroids_hz.max() > 1500


@pytest.mark.parametrize("length", [0, 1, 100_000])
def test_any_length_can_be_drawn(length):
    drawn = NoiseBank().draw(length, np.random.default_rng(0))
    assert (drawn.shape, drawn.dtype) == ((length,), np.float32)


def test_recordings_are_looped_for_half_of_the_draws(tmp_path, write, caplog):
    write("CREDITS.md", "not audio")
    write("broken.wav", "not audio")
    soundfile.write(tmp_path / "tone.WAV", np.sin(np.arange(1600) * np.pi / 8) / 2, 16000)
    rng, bank = np.random.default_rng(0), NoiseBank(tmp_path)
    peaks_hz = [np.abs(np.fft.rfft(bank.draw(8000, rng))).argmax() for _ in range(60)]
    assert 20 < peaks_hz.count(1000) < 40
    assert "broken.wav" in caplog.text
    assert "CREDITS" not in caplog.text


def test_a_large_folder_is_read_only_up_to_the_limits(tmp_path, record, monkeypatch):
    monkeypatch.setattr(noise, "MAX_RECORDED_FILES", 2)
    monkeypatch.setattr(noise, "MAX_RECORDED_SECONDS", 1)
    recordings = [record(f"more/{number}.wav")[0] for number in range(4)]
    rng, bank = np.random.default_rng(0), NoiseBank(tmp_path)
    drawn = {np.sort(bank.draw(4000, rng)).tobytes() for _ in range(30)}
    heard = [np.sort(recording[:4000]).tobytes() in drawn for recording in recordings]
    assert heard == [True, False, True, False]


def test_a_folder_without_audio_is_an_error(tmp_path):
    with pytest.raises(CsasrError, match="nowhere: no usable audio"):
        NoiseBank(tmp_path / "nowhere")
