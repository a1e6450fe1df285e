import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from tests.tiny_recipe import WORDS, csasr, json_lines, say, write_speech

TEXT = "मेरा loan branch चाहिए"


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


def test_a_folder_gives_a_file_for_each_recording_in_the_chosen_script(transcribe, tmp_path):
    calls, out = tmp_path / "calls", tmp_path / "out"
    (calls / "may").mkdir(parents=True)
    write_speech(calls / "may" / "one.wav", TEXT)
    first, second = say(TEXT)[0], np.pad(say("खाता")[0], (24000, 0))
    turns = np.pad(first, (0, len(second) - len(first))), second
    soundfile.write(calls / "two.wav", np.stack(turns, 1), 8000)
    (calls / "two.txt").write_text("typed by hand")
    done = transcribe(calls, "--out", out, "--script", "latin")
    assert (done.stdout, "skipped 1" in done.stderr) == ("", True)
    assert (out / "may" / "one.txt").read_text() == "mera loan branch chahiye\n"
    assert (out / "two.txt").read_text() == (
        "00:00:00\tchannel 0\tmera loan branch chahiye\n00:00:03\tchannel 1\tkhata\n"
    )
    assert "two.txt would be lost" in transcribe(calls, "--out", calls, check=False).stderr
    assert (calls / "two.txt").read_text() == "typed by hand"


def test_a_file_of_hotwords_gives_its_spelling(transcribe, tmp_path):
    (tmp_path / "names").write_text("Loan\n")
    done = transcribe(write_speech(tmp_path / "a.wav", TEXT), "--hotwords", tmp_path / "names")
    assert done.stdout.split() == ["मेरा", "Loan", "branch", "चाहिए"]
