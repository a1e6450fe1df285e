import io
import os
import struct
import tracemalloc

import av
import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from csasr.audio import reading
from csasr.audio.reading import distinct_channels, read_audio, read_blocks, resample
from csasr.errors import CsasrError


def sweep(rate, seconds=1.0, low=200, high=1200):
    """The same sound at any rate, by formula."""
    time = np.arange(round(rate * seconds)) / rate
    phase = low * time + (high - low) * time**2 / (2 * seconds)
    return (0.4 * np.sin(2 * np.pi * phase)).astype(np.float32)


def encode(path, container, codec, rate, audio, options=None):
    layout = ["mono", "stereo"][len(audio) - 1]
    with av.open(str(path), "w", format=container, options=options) as output:
        stream = output.add_stream(codec, rate=rate, layout=layout)
        stream.bit_rate = 12200 if container == "amr" else 64000
        frame = av.AudioFrame.from_ndarray(np.array(audio), format="fltp", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        output.mux(stream.encode(frame) + stream.encode(None))
    return path


def likeness(heard, said):
    """The correlation at the best lag."""
    return correlate(heard, said).max() / np.linalg.norm(heard) / np.linalg.norm(said)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100, 48000])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT", "ULAW", "ALAW"])
def test_any_rate_and_encoding_gives_the_same_samples(tmp_path, rate, subtype):
    soundfile.write(tmp_path / "a.wav", sweep(rate), rate, subtype)
    audio = read_audio(tmp_path / "a.wav")
    assert (audio.shape, audio.dtype) == ((1, 8000), np.float32)
    np.testing.assert_allclose(audio[0, 50:-50], sweep(8000)[50:-50], atol=0.02)


@pytest.mark.parametrize(
    ("name", "container", "codec", "rate"),
    [
        ("a.mp3", "mp3", "libmp3lame", 44100),
        ("a.m4a", "ipod", "aac", 44100),
        ("a.opus", "ogg", "libopus", 48000),
        ("a.webm", "webm", "libopus", 48000),
        ("a.amr", "amr", "libopencore_amrnb", 8000),
        ("a.wav", "wav", "adpcm_ms", 8000),
        ("mp3.wav", "mp3", "libmp3lame", 16000),
        ("m4a.mp3", "ipod", "aac", 16000),
        ("amr.wav", "amr", "libopencore_amrnb", 8000),
        ("a.g722", "g722", "g722", 16000),
        ("a.sln16", "s16le", "pcm_s16le", 16000),
        ("wav.gsm", "wav", "pcm_s16le", 16000),
        ("wav.raw", "wav", "pcm_s16le", 16000),
        ("कॉल 1", "flac", "flac", 22050),
    ],
)
def test_content_tells_the_format(tmp_path, name, container, codec, rate):
    (audio,) = read_audio(encode(tmp_path / name, container, codec, rate, [sweep(rate)]))
    assert 7900 <= len(audio) <= 9200
    assert likeness(audio, sweep(8000)) > 0.85


@pytest.mark.parametrize(
    ("name", "container", "subtype"),
    [
        ("a.ulaw", "RAW", "ULAW"),
        ("a.al", "RAW", "ALAW"),
        ("a.gsm", "RAW", "GSM610"),
        ("a.sln", "RAW", "PCM_16"),
        ("a.vox", "RAW", "VOX_ADPCM"),
        ("a.WAV", "WAV", "GSM610"),
        ("a.wav", "WAV", "G721_32"),
        ("a.wav", "WAV", "NMS_ADPCM_32"),
        ("a.sph", "NIST", "ULAW"),
        ("a.sph", "NIST", "PCM_16"),
    ],
)
def test_recordings_of_telephone_switches(tmp_path, name, container, subtype):
    soundfile.write(tmp_path / name, sweep(8000), 8000, subtype, format=container)
    assert likeness(read_audio(tmp_path / name)[0], sweep(8000)) > 0.95


def saved(container, subtype, seconds=1):
    file = io.BytesIO()
    soundfile.write(file, sweep(8000, seconds), 8000, subtype, format=container)
    return file.getvalue()


@pytest.mark.parametrize("subtype", ["PCM_16", "ULAW", "GSM610"])
@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0xFFFFFFFF, 260])
def test_a_wav_file_whose_header_was_never_finished(tmp_path, subtype, length, caplog):
    data = bytearray(saved("WAV", subtype))
    place = data.index(b"data") + 4
    struct.pack_into("<I", data, 4, min(length + place - 4, 0xFFFFFFFF))
    struct.pack_into("<I", data, place, length)
    (tmp_path / "a.wav").write_bytes(data)
    assert likeness(read_audio(tmp_path / "a.wav")[0], sweep(8000)) > 0.98
    assert ("goes on past the length in its header" in caplog.text) == (length == 260)
    assert "cut short" not in caplog.text


@pytest.mark.parametrize("tail", [b"LIST\0\4\0\0" + bytes(1024), b"ID3" + b"x" * 999, bytes(99)])
def test_what_follows_the_samples_is_not_heard(tmp_path, tail, caplog):
    (tmp_path / "a.wav").write_bytes(saved("WAV", "ULAW") + tail)
    assert read_audio(tmp_path / "a.wav").shape == (1, 8000)
    assert not caplog.messages


@pytest.mark.parametrize("container", ["WAV", "FLAC", "NIST", "AU", "AIFF"])
def test_a_file_that_is_cut_short_gives_its_start_and_one_warning(tmp_path, container, caplog):
    data, path = saved(container, "PCM_16", 4), tmp_path / "a.wav"
    path.write_bytes(data)
    whole = read_audio(path)
    assert not caplog.messages
    path.write_bytes(data[: len(data) // 2])
    for _ in range(2):
        start = read_audio(path)
    assert start.shape[1] > 12_000
    np.testing.assert_array_equal(start, whole[:, : start.shape[1]])
    assert caplog.text.count("a.wav is cut short") == 1


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("a.raw", saved("RAW", "ULAW"), "name it by its encoding"),
        (
            "a.sph",
            saved("NIST", "ULAW").replace(b"4 ulaw", b"21 ulaw,embedded-shorten"),
            "sph2pipe",
        ),
        ("a.m4a", b"\0\0\0\x10ftypM4A \0\0\0\0", "never finished"),
    ],
    ids=["raw", "shorten", "mp4"],
)
def test_a_refusal_has_the_remedy_for_its_format(tmp_path, name, content, remedy):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CsasrError, match=remedy):
        read_audio(tmp_path / name)


def test_a_pipe_is_refused_without_waiting_for_it(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    with pytest.raises(CsasrError, match="is a pipe"):
        read_audio(tmp_path / "a.wav")


def test_a_flac_file_of_unknown_length(tmp_path):
    soundfile.write(tmp_path / "a.flac", sweep(8000), 8000)
    data = bytearray((tmp_path / "a.flac").read_bytes())
    data[22:26] = bytes(4)
    (tmp_path / "a.flac").write_bytes(data)
    np.testing.assert_allclose(read_audio(tmp_path / "a.flac")[0], sweep(8000), atol=1e-4)


def test_an_mp3_file_with_a_bad_end_is_read(tmp_path):
    path = encode(tmp_path / "a.mp3", "mp3", "libmp3lame", 16000, [sweep(16000, 3)])
    path.write_bytes(path.read_bytes() + b"junk" * 100)
    assert likeness(read_audio(path)[0], sweep(8000, 3)) > 0.95


@pytest.mark.parametrize(("container", "codec"), [("wav", "pcm_s16le"), ("ipod", "aac")])
def test_channels_stay_apart(tmp_path, container, codec):
    parties = [sweep(16000), sweep(16000, low=3000, high=2000)]
    audio = read_audio(encode(tmp_path / "call", container, codec, 16000, parties))
    assert likeness(audio[0], sweep(8000)) > 0.95
    assert likeness(audio[1], sweep(8000, low=3000, high=2000)) > 0.95
    assert distinct_channels(audio) == [0, 1]


def test_copies_of_a_channel_count_once():
    voice, other, silence = sweep(8000), sweep(8000, low=900, high=100), np.zeros(8000, "f4")
    hiss = np.random.default_rng(0).normal(0, 0.005, 8000).astype("f4")
    assert distinct_channels(np.stack([voice, voice])) == [0]
    assert distinct_channels(np.stack([voice, -0.5 * voice + hiss, other])) == [0, 2]
    assert distinct_channels(np.stack([voice, 0.1 * voice + 0.1 * other])) == [0, 1]
    assert distinct_channels(np.stack([silence, voice, silence])) == [0, 1]
    assert distinct_channels(np.zeros((2, 0), "f4")) == [0]


@pytest.mark.parametrize("rate", [8000, 44100])
def test_a_file_of_no_samples_is_empty_audio(tmp_path, rate):
    soundfile.write(tmp_path / "a.wav", np.zeros((0, 2)), rate)
    assert read_audio(tmp_path / "a.wav").shape == (2, 0)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.txt"])
@pytest.mark.parametrize("content", [b"", b"RIFF", b"<html>Not found</html>\n" * 50])
def test_what_is_not_audio_is_named(tmp_path, name, content, capfd):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CsasrError, match=f"{name}: unreadable audio"):
        read_audio(tmp_path / name)
    assert capfd.readouterr().err == ""


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("other.wav", sweep(8000), 8000)
    (tmp_path / "a.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(CsasrError, match="unreadable audio"):
        read_audio(tmp_path / "a.wav")


def test_missing_files_and_folders_are_named(tmp_path):
    with pytest.raises(CsasrError, match=r"gone\.wav: missing audio"):
        read_audio(tmp_path / "gone.wav")
    with pytest.raises(CsasrError, match="Is a directory"):
        read_audio(tmp_path)


@pytest.mark.parametrize("value", [np.nan, np.inf, 20000.0])
def test_impossible_float_samples_are_refused(tmp_path, value):
    soundfile.write(tmp_path / "a.wav", np.full(100, value), 8000, "FLOAT")
    with pytest.raises(CsasrError, match="damaged audio"):
        read_audio(tmp_path / "a.wav")


def test_blocks_join_without_a_seam_in_flat_memory(tmp_path):
    sound = sweep(48000, 60)
    soundfile.write(tmp_path / "a.wav", sound, 48000, "FLOAT")
    np.testing.assert_allclose(
        read_audio(tmp_path / "a.wav")[0], resample(sound, 48000, 8000), atol=1e-5
    )
    tracemalloc.start()
    assert sum(block.shape[1] for block in read_blocks(tmp_path / "a.wav")) == 60 * 8000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sound.nbytes / 2


def test_audio_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_HOURS", 0.5 / 3600)
    soundfile.write(tmp_path / "a.wav", sweep(8000), 8000)
    with pytest.raises(CsasrError, match="Split the file"):
        read_audio(tmp_path / "a.wav")
