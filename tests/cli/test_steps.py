"""`align`, `decode`, `graph`, `export` and `doctor`."""

import json
from importlib.metadata import version
from platform import python_version

import pytest

from csasr import Recognizer, read_lattices
from csasr.fsa.install import installed_version
from tests.tiny_recipe import csasr, json_lines, say, write_speech

TEXT = "मेरा खाता loan branch चाहिए"


@pytest.fixture
def table(tmp_path):
    write_speech(tmp_path / "a.wav", TEXT)
    (tmp_path / "calls.csv").write_text(f"id,audio,text\na,a.wav,{TEXT}\n", encoding="utf-8")
    return tmp_path / "calls.csv"


def test_align_finds_the_synthesisers_times(tiny_run, table):
    [row] = json_lines(csasr("align", table, "--model", tiny_run.model).stdout)
    starts = say(TEXT)[1]
    assert row["text"] == TEXT
    for word, start, end in zip(row["words"], starts, [*starts[1:], 99], strict=True):
        assert start - 0.15 < (word["start"] + word["end"]) / 2 < end + 0.15
    assert row["switch_points"] == pytest.approx([starts[2], starts[4]], abs=0.25)


def test_align_names_a_text_that_cannot_fit(tiny_run, table):
    table.write_text(f"id,audio,text\nlong,a.wav,{'loan ' * 200}\nb,a.wav,{TEXT}\n")
    done = csasr("align", table, "--model", tiny_run.model, "--format", "ctm", check=False)
    assert done.returncode == 1
    assert "long: the audio is too short" in done.stderr
    assert [line.split()[4] for line in done.stdout.splitlines()] == TEXT.split()


@pytest.mark.parametrize("command", ["align", "decode"])
def test_a_broken_recording_is_named_and_the_rest_are_done(tiny_run, table, command):
    table.with_name("bad.wav").write_text("no audio")
    table.write_text(f"id,audio,text\nb,bad.wav,loan\na,a.wav,{TEXT}\n", encoding="utf-8")
    done = csasr(command, table, "--model", tiny_run.model, check=False)
    assert (done.returncode, [row["id"] for row in json_lines(done.stdout)]) == (1, ["a"])
    assert "bad.wav" in done.stderr


def test_decode_repeats_the_recipes_result_and_saves_lattices(tiny_run, tmp_path):
    cuts, options = tiny_run.work / "data" / "cuts", ["--model", tiny_run.model]
    assert "--set" in csasr("decode", cuts, *options, check=False).stderr
    done = csasr("decode", cuts, "--set", "test", *options, "--lattices", tmp_path / "lattices")
    expected = json_lines((tiny_run.work / "exp/decode/test/1best.jsonl").read_text())
    assert [row["text"] for row in json_lines(done.stdout)] == [row["text"] for row in expected]
    assert len(list(read_lattices(tmp_path / "lattices"))) == len(expected)


def test_decode_takes_a_corpus_and_its_output_can_be_scored(tiny_run, table, tmp_path):
    options = ["--rescore", tiny_run.work / "data/lm/rescoring.arpa.gz", "--format", "text"]
    done = csasr("decode", table, "--model", tiny_run.model, *options, "--tags")
    assert done.stdout == "a [HI] मेरा खाता [EN] loan branch [HI] चाहिए\n"
    (tmp_path / "hyp").write_text(done.stdout)
    (tmp_path / "ref").write_text("a mera khata loan branch chahiye\n")
    assert (
        json.loads(csasr("score", tmp_path / "ref", tmp_path / "hyp", "--json").stdout)["mer"] == 0
    )


def test_an_outside_arpa_file_sets_the_words_and_their_spelling(tiny_run, table, tmp_path):
    words = ["</s>", "<s>", "mera", "खाता", "LOAN", "Branch", "चाहिए"]
    rows = "".join(f"-0.8\t{word}\n" for word in words)
    (tmp_path / "my.arpa").write_text(f"\\data\\\nngram 1=7\n\n\\1-grams:\n{rows}\n\\end\\\n")
    csasr("graph", "--model", tiny_run.model, "--lm", tmp_path / "my.arpa", "--out", tmp_path / "g")
    transcript = Recognizer.load(tiny_run.model, tmp_path / "g").transcribe(tmp_path / "a.wav")
    assert transcript.tagged_text == "[HI] mera खाता [EN] LOAN Branch [HI] चाहिए"


def test_domain_text_adds_its_words_to_the_models_own(tiny_run, tmp_path):
    (tmp_path / "my.txt").write_text("Aapka cheque bounce ho gaya.\n")
    csasr("graph", "--model", tiny_run.model, "--lm", tmp_path / "my.txt", "--out", tmp_path / "g")
    words = (tmp_path / "g" / "words.txt").read_text().split()
    assert {"आपका", "cheque", "branch"} <= set(words)


def test_export_writes_the_recipes_file(tiny_run, tmp_path):
    csasr("export", "--model", tiny_run.model, "--out", tmp_path / "model.onnx")
    assert (tmp_path / "model.onnx").read_bytes() == (tiny_run.model / "model.onnx").read_bytes()


def test_doctor_names_what_is_broken_and_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "k2.py").write_text("raise ImportError('undefined symbol: _ZN3c10')")
    (tmp_path / "espeakng_loader.py").write_text("import os; os.abort()")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    done = csasr("doctor", check=False, cwd=tmp_path)
    failed = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAILED")]
    has_k2 = bool(installed_version("k2"))
    assert (done.returncode, failed) == (1, ["espeakng-loader", *["k2"] * has_k2])
    assert ("undefined symbol" if has_k2 else "optional  k2") in done.stdout
    for part in "It crashed", "utils/setup.sh --repair", "ok        torch":
        assert part in done.stdout
    assert python_version() in done.stdout and version("torch") in done.stdout
