import json
import re
import shutil
import signal
import subprocess
import sys

import pytest
from filelock import FileLock

from csasr import read_lattices
from csasr.lm.files import read_lm
from tests.tiny_recipe import TinyRun, csasr, json_lines, write_speech

METHODS = {
    *("ctc-greedy-search", "ctc-decoding", "1best", "nbest", "nbest-rescoring", "nbest-oracle"),
    *("whole-lattice-rescoring", "lattice-oracle", "mbr", "shallow-fusion"),
}


@pytest.fixture
def copy(tiny_run, tmp_path):
    """A finished work folder to change, for the same corpus."""
    shutil.copytree(tiny_run.work, tmp_path / "work")
    config = tiny_run.config.read_text().replace("corpus/", f"{tiny_run.folder}/corpus/")
    (tmp_path / "tiny.yaml").write_text(config)
    return TinyRun(tmp_path)


def rerun(run, *arguments, **options):
    return csasr("run", run.config, "--work-dir", run.work, *arguments, **options)


def stages_run(done):
    return [int(number) for number in re.findall(r"Stage (\d) took", done.stderr)]


def test_the_recipe_learns_to_recognise(tiny_run):
    results = json.loads((tiny_run.work / "exp" / "results.json").read_text())
    assert set(results) == {"dev", "test"}
    assert set(results["test"]) == METHODS
    for scores in results["test"].values():
        assert max(scores["mer"], scores["wer"], scores["switch_mer"]) < 15
        assert scores["language_accuracy"] > 90
    mers = [
        results["test"][method]["mer"] for method in ("lattice-oracle", "nbest-oracle", "1best")
    ]
    assert mers == sorted(mers)
    assert (tiny_run.work / "exp" / "results" / "errs-test-1best.txt").exists()


def test_its_lattices_and_lm_open_elsewhere(tiny_run):
    decoded = tiny_run.work / "exp" / "decode" / "test"
    ids = [row["id"] for row in json_lines((decoded / "1best.jsonl").read_text())]
    assert [id for id, _ in read_lattices(decoded / "1best.lattices")] == ids
    assert read_lm(tiny_run.model / "lm.npz").order == 3


def test_a_second_run_does_nothing_and_loads_no_torch(tiny_run):
    command = [sys.executable, "-X", "importtime", "-m", "csasr", "run", tiny_run.config]
    done = subprocess.run([*command, "--work-dir", tiny_run.work], capture_output=True, text=True)
    assert done.stderr.count("up to date") == 10
    assert not re.search(r"\| +(torch|lhotse|numba)$", done.stderr, re.MULTILINE)


def test_new_lm_text_reruns_from_stage_4_without_held_out_sentences(copy):
    hypotheses = json_lines((copy.work / "exp/decode/test/1best.jsonl").read_text())
    leaks = [row["text"] for row in hypotheses if len(row["words"]) >= 4]
    text = copy.folder / "domain.txt"
    text.write_text("\n".join(["mera NEFT transfer pending hai", *leaks]))
    scores = {path: path.stat().st_mtime_ns for path in copy.work.glob("cache/scores/*/*")}

    done = rerun(copy, "--set", f"lm.text={text}")

    assert stages_run(done) == [4, 5, 6, 7, 8, 9]
    assert re.search(r"left out \d+ sentences that are in a dev or test set", done.stderr)
    assert {"neft", "है"} <= set(read_lm(copy.model / "lm.npz").words)
    assert scores == {path: path.stat().st_mtime_ns for path in copy.work.glob("cache/scores/*/*")}


def test_a_new_test_set_costs_no_training(copy):
    write_speech(copy.folder / "a.wav", "मेरा loan")
    (copy.folder / "field.tsv").write_text("audio\ttext\na.wav\tmera loan\n")
    done = rerun(copy, "--set", f"corpus.sets.field={copy.folder / 'field.tsv'}")
    assert stages_run(done) == [0, 1, 4, 5, 6, 7, 8, 9]
    scores = json.loads((copy.work / "exp" / "results.json").read_text())["field"]["1best"]
    assert (scores["mer"], scores["wer"]) == (0, 50)


def test_the_methods_are_a_list_and_hotwords_add_one(copy):
    (copy.folder / "hotwords.txt").write_text("branch\n")
    shutil.rmtree(copy.work / "exp" / "token-graph")
    methods = "decode.methods=[1best-hotwords,mbr]"
    rerun(copy, "--set", methods, "--set", f"score.hotwords={copy.folder / 'hotwords.txt'}")
    results = json.loads((copy.work / "exp" / "results.json").read_text())["test"]
    assert list(results) == ["1best-hotwords", "mbr"]
    assert results["1best-hotwords"]["b_mer"] <= results["mbr"]["b_mer"]
    biased = read_lattices(copy.work / "exp" / "decode" / "test" / "1best-hotwords.lattices")
    assert any(lattice.best_scores().get("hotword") for _, lattice in biased)
    assert not (copy.work / "exp" / "token-graph").exists()


def test_a_deleted_output_is_made_again(copy):
    (copy.work / "exp" / "results.json").unlink()
    assert stages_run(rerun(copy)) == [8]
    shutil.rmtree(copy.work / "data" / "lm")
    assert stages_run(rerun(copy))[0] == 4


def test_bad_input_costs_no_finished_stage(copy):
    (copy.folder / "latin1.txt").write_bytes(b"ok\ncaf\xe9\n")
    for name, message in ("latin1.txt", "latin1.txt:2: not UTF-8"), ("absent.txt", "no such file"):
        done = rerun(copy, "--set", f"lm.text={copy.folder / name}", check=False)
        assert done.returncode == 1
        assert message in done.stderr.splitlines()[-1]
    assert stages_run(rerun(copy)) == []


def test_training_goes_on_after_a_kill(copy):
    arguments = ["--stop-stage", "3", "--set", "train.epochs=4"]
    command = [sys.executable, "-m", "csasr", "run", copy.config, "--work-dir", copy.work]
    weights = (copy.model / "model.safetensors").read_bytes()
    with subprocess.Popen([*command, *arguments], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Epoch 2/4"))
        process.send_signal(signal.SIGKILL)
    assert (copy.model / "model.safetensors").read_bytes() == weights
    done = rerun(copy, *arguments)
    assert "Resuming" in done.stderr
    assert "Epoch 1/4" not in done.stderr
    assert len(json.loads((copy.model / "training.json").read_text())["epochs"]) == 4
    assert "Epoch" not in rerun(copy, "--stop-stage", "3").stderr
    assert (copy.model / "model.safetensors").read_bytes() == weights


def test_without_k2_it_says_so_and_uses_its_own_search(copy, monkeypatch):
    (copy.folder / "k2.py").write_text("raise ImportError('built for another torch')")
    monkeypatch.setenv("PYTHONPATH", str(copy.folder))
    before = (copy.work / "exp/decode/test/1best.jsonl").read_text()
    shutil.rmtree(copy.work / "exp" / "decode")
    assert "own search, as k2 does not load" in rerun(copy, "--stop-stage", "6").stderr
    after = (copy.work / "exp/decode/test/1best.jsonl").read_text()
    assert [row["text"] for row in json_lines(after)] == [row["text"] for row in json_lines(before)]


def test_a_stage_needs_those_before_it(tiny_run, tmp_path):
    done = csasr("run", tiny_run.config, "--work-dir", tmp_path, "--stage", "3", check=False)
    assert "Stage 0 (corpus) has not finished" in done.stderr


def test_it_keeps_out_of_other_files_and_other_runs(copy, tmp_path):
    (tmp_path / "mine" / "data").mkdir(parents=True)
    (tmp_path / "mine" / "data" / "notes.txt").write_text("keep")
    assert "would be lost" in csasr("run", "--work-dir", tmp_path / "mine", check=False).stderr
    with FileLock(copy.work / ".stages" / "lock"):
        assert "Another run" in rerun(copy, check=False).stderr


def test_a_stage_deletes_no_file_of_the_users_and_undoes_no_edit(copy):
    text, spelling = copy.work / "data/lm/domain.txt", copy.work / "data/lang/spelling.tsv"
    text.write_text("mera loan\n")
    assert f"would delete {text}" in rerun(copy, "--set", f"lm.text={text}", check=False).stderr
    spelling.write_text(spelling.read_text() + "kist\tकिस्त\n")
    assert "text.spelling" in rerun(copy, "--set", "text.script=latin", check=False).stderr
    assert text.exists()
    assert "kist" in spelling.read_text()


def test_a_new_tokenizer_does_not_cost_the_models_graph(copy):
    rerun(copy, "--stop-stage", "2", "--set", "text.script=latin")
    assert "Start from stage 3" in rerun(copy, "--stage", "4", check=False).stderr


def test_a_later_stage_warns_of_a_changed_corpus(copy):
    table = copy.folder / "field.tsv"
    table.write_text(f"audio\ttext\n{write_speech(copy.folder / 'a.wav', 'loan')}\tloan\n")
    field = f"--set=corpus.sets.field={table}"
    rerun(copy, field, "--stop-stage=1")
    assert "out of date" not in rerun(copy, field, "--stage=2", "--stop-stage=2").stderr
    write_speech(copy.folder / "a.wav", "branch")
    assert "(cuts) is out of date" in rerun(copy, field, "--stage=2", "--stop-stage=2").stderr
