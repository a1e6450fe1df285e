import json
import re
import shutil
import subprocess
import sys

import pytest

from csasr.cli.main import main
from csasr.report.run import Run
from tests.report.cases import Case, write_run

CASES = [Case("मेरा loan", "मेरा phone")]


def test_stage_8_and_the_command_write_the_same_page_without_torch(tiny_run, tmp_path):
    moved = tmp_path / tiny_run.work.name
    shutil.copytree(tiny_run.work, moved, ignore=shutil.ignore_patterns("cache", "checkpoints"))
    command = [sys.executable, "-X", "importtime", "-m", "csasr", "report", moved]
    done = subprocess.run([*command, "--out", tmp_path / "a.html"], capture_output=True, text=True)
    assert not re.search(r"\| +(torch|lhotse)$", done.stderr, re.MULTILINE)
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert page == (moved / "exp" / "report.html").read_text(encoding="utf-8")
    mer = json.loads((moved / "exp" / "results.json").read_text())["test"]["1best"]["mer"]
    assert f"<h3>MER</h3><b>{mer:.1f}%</b>" in page
    assert "Estimated from the audio" in page
    methods = Run.load(moved).index.sets["test"].methods
    assert methods["mbr"].lattices == methods["1best"].lattices
    assert (methods["ctc-greedy-search"].lattices, bool(methods["1best"].heads)) == (None, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "absent has no exp/results/run.json"),
        (["run", "--method", "best"], "no method 'best'. Its methods are: cascade, 1best."),
        (["run", "--set", "eval"], "no set 'eval' to show. There are: test, dev."),
        (["run", "other"], "run and other share no utterance"),
        (["run", "--utterances", "201"], "give from 0 to 200"),
        (["run", "--out", "run/exp/results/run.json"], "name a file that ends in .html"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_run(tmp_path / "run", CASES)
    write_run(tmp_path / "other", [Case("other words", "")])
    assert main(["report", "--out", "a.html", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "a.html").exists()


@pytest.mark.parametrize(
    "name", ["clip.wav", "exp/results/run.json", "exp/decode/language-heads.npz"]
)
def test_a_file_that_is_cut_short_is_named(tmp_path, capsys, name):
    path = write_run(tmp_path, CASES) / name
    path.write_bytes(path.read_bytes()[:-100])
    assert main(["report", str(tmp_path), "--out", str(tmp_path / "a.html")]) == 1
    assert str(path) in capsys.readouterr().err


def test_a_run_without_errors_or_audio_has_a_page(tmp_path):
    (write_run(tmp_path, [Case("ok", "ok")]) / "clip.wav").unlink()
    assert main(["report", str(tmp_path), str(tmp_path), "--out", str(tmp_path / "a.html")]) == 0
    assert "<b>0 / 0</b>" in (tmp_path / "a.html").read_text(encoding="utf-8")
