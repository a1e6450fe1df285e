import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

from csasr.audio.calls import Call
from csasr.audio.crosstalk import without_crosstalk
from csasr.audio.folders import find_recordings
from csasr.data.codecs import transcode
from csasr.errors import CsasrError
from tests.tiny_recipe import say


@pytest.fixture(scope="module")
def voices():
    one, other = say("मेरा खाता जल्दी चाहिए", 30)[0], say("branch loan खाता मेरा loan", 70)[0]
    return np.stack([np.resize(one, 16000), np.resize(other, 16000)])


def cleaned(audio, size=5000):
    blocks = (audio[:, at : at + size] for at in range(0, audio.shape[1], size))
    return np.concatenate(list(without_crosstalk(blocks)), axis=1)


@pytest.mark.parametrize("delay", [0, 300, 1900])
def test_a_faint_filtered_copy_of_the_other_party_makes_no_segment(voices, delay):
    own = np.stack([np.pad(voices[0], (0, 40000)), np.pad(voices[1], (36000, 4000))])
    leak = lfilter([0.05, -0.03, 0.01], [1], np.roll(own[::-1], delay, axis=1))
    call = Call(np.stack([transcode(channel, "g711-ulaw") for channel in own + leak]))
    found = [(channel, segment.start > 24000) for channel, segment in call.segments()]
    assert found == [(0, False), (1, True)]


@pytest.mark.parametrize("gain", [1, 0.1, 0.01])
def test_a_soft_party_who_talks_over_a_loud_one_is_untouched(voices, gain):
    audio = voices * np.float32([[1], [gain]])
    assert np.array_equal(cleaned(audio), audio)


def test_a_long_stereo_file_is_cut_in_flat_memory(voices, tmp_path):
    def peak(repeats):
        soundfile.write(tmp_path / "a.wav", np.tile(voices, repeats).T, 8000)
        tracemalloc.start()
        assert sum(1 for _ in Call(tmp_path / "a.wav").segments()) >= repeats / 4
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak(100) < peak(50) + 1e6


def test_a_folder_gives_its_audio_by_content_and_counts_the_rest(tmp_path, caplog):
    caplog.set_level("INFO")
    for name in ["b.wav", "b.flac", "day 1/b.WAV", "day 1/call.17", ".trash/c.wav", "._b.wav"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, np.zeros(800), 8000, format="WAV")
    (tmp_path / "notes.txt").write_text("Call them back.\n" * 100)
    (tmp_path / "broken.mp3").write_text("no audio")
    (tmp_path / "loop").symlink_to(tmp_path)
    found = find_recordings([str(tmp_path), str(tmp_path / "broken.mp3")])
    assert [str(name) for _, name in found] == [
        "b.flac",
        "b.wav",
        "broken",
        "day 1/b",
        "day 1/call",
    ]
    assert found[3].path == f"{tmp_path}/day 1/b.WAV"
    assert "skipped 4" in caplog.text


def test_files_of_one_name_are_told_apart_by_their_folders():
    found = find_recordings(["x/a/call.wav", "x/b/call.wav", "x/b/other.wav"])
    assert [str(name) for _, name in found] == ["a/call.wav", "b/call.wav", "other"]


def test_a_folder_without_audio_is_refused(tmp_path):
    with pytest.raises(CsasrError, match="no audio files"):
        find_recordings([str(tmp_path)])
