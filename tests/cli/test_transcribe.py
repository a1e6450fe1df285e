import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from csasr import CsasrError, Recognizer
from csasr.audio.reading import resample
from tests.tiny_recipe import WORDS, csasr, json_lines, say, write_speech

TEXT = "मेरा loan branch चाहिए"


@pytest.fixture(scope="module")
def recognizer(tiny_run):
    return Recognizer.load(tiny_run.model, tiny_run.graph)


@pytest.fixture
def transcribe(tiny_run):
    return lambda *arguments, **options: csasr(
        "transcribe", "--model", tiny_run.model, *arguments, **options
    )


def test_json_has_each_partys_words_languages_and_times(transcribe, tmp_path):
    left, right = say(TEXT)[0], say("खाता जल्दी")[0]
    path = tmp_path / "call.wav"
    soundfile.write(path, np.stack([left, np.pad(right, (0, len(left) - len(right)))], 1), 8000)
    rows = json_lines(transcribe(path, "--format", "json").stdout)
    assert [(row["audio"], row["channel"], row["text"]) for row in rows] == [
        (str(path), 0, TEXT),
        (str(path), 1, "खाता जल्दी"),
    ]
    for word in rows[0]["words"]:
        assert word["lang"] == WORDS[word["word"]]
        assert 0 <= word["start"] < word["end"] <= len(left) / 8000
        assert 0.5 < word["conf"] <= 1


def test_tags_ctm_and_srt_are_utf8_in_any_locale(transcribe, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    path = write_speech(tmp_path / "my call.wav", TEXT)
    assert transcribe(path, "--tags").stdout == "[HI] मेरा [EN] loan branch [HI] चाहिए\n"
    ctm = [line.split() for line in transcribe(path, "--format", "ctm").stdout.splitlines()]
    assert [(row[0], row[1], row[4]) for row in ctm] == [("my_call", "1", w) for w in TEXT.split()]
    cue = rf"1\n00:00:00,\d{{3}} --> 00:00:0\d,\d{{3}}\n{TEXT}\n\n"
    assert re.fullmatch(cue, transcribe(path, "--format", "srt").stdout)


def test_a_broken_file_is_named_and_the_rest_are_done(transcribe, tmp_path):
    (tmp_path / "bad.wav").write_text("no audio")
    done = transcribe(tmp_path / "bad.wav", write_speech(tmp_path / "good.wav", TEXT), check=False)
    assert (done.returncode, done.stdout) == (1, f"{tmp_path / 'good.wav'}\t{TEXT}\n")
    assert "bad.wav" in done.stderr


def test_it_loads_neither_torch_nor_k2(tiny_run, tmp_path):
    code = "import sys, csasr; csasr.Recognizer.load(sys.argv[1]).transcribe(sys.argv[2]); "
    code += "sys.exit(len({'torch', 'k2', 'lhotse'} & set(sys.modules)))"
    path = write_speech(tmp_path / "a.wav", TEXT)
    assert subprocess.run([sys.executable, "-c", code, tiny_run.model, path]).returncode == 0


@pytest.mark.parametrize(("rate", "name"), [(44100, "a.mp3"), (16000, "a.flac"), (48000, "a.ogg")])
def test_other_formats_and_twin_channels_give_the_same_words(recognizer, tmp_path, rate, name):
    samples = resample(say(TEXT)[0], 8000, rate)
    soundfile.write(tmp_path / name, np.stack([samples, samples], 1), rate)
    assert recognizer.transcribe(tmp_path / name).text == TEXT


@pytest.mark.parametrize("size", [0, 1, 799, 8000])
def test_silence_gives_no_words(recognizer, size):
    assert recognizer.transcribe(np.zeros(size, np.float32)).words == ()


def test_a_long_file_loses_and_doubles_no_word(recognizer):
    assert recognizer.transcribe(np.tile(say(TEXT)[0], 40)).text == " ".join([TEXT] * 40)


def test_samples_that_would_be_misread_are_refused(recognizer):
    with pytest.raises(CsasrError, match="32768"):
        recognizer.transcribe(np.zeros(800, np.int16))
    with pytest.raises(CsasrError, match="channels, samples"):
        recognizer.transcribe(np.zeros((800, 2), np.float32))
    with pytest.raises(CsasrError, match="transcribe_channels"):
        recognizer.transcribe(np.random.default_rng(0).normal(0, 0.1, (2, 800)))
