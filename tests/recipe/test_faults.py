"""Kills and full disks, at every step that makes something final.

CSASR_FAULTS=all tries every other change to a file as well, which takes minutes.
"""

import json
import os
import resource
import shutil
from functools import partial

import pytest

from csasr.cli.main import main
from csasr.data import cutting
from csasr.recipe import searches
from tests.faults import contents, prepared, with_faults
from tests.tiny_recipe import csasr

PLACES = os.environ.get("CSASR_FAULTS", "renames")
_QUICK = [
    "train.epochs=1",
    "train.align_after=1",
    "prepare.train_hours=0.005",
    "prepare.dev_fraction=0.05",
    "prepare.test_fraction=0.05",
    "decode.methods=[1best,mbr]",
    "decode.prior_scales=[0]",
    "decode.search.max_active=30",
]


def hidden(folder):
    kinds = ".partial*", ".retired.*", ".dropped.*", ".progress*", ".*.lock"
    return [path for kind in kinds for path in folder.rglob(kind)]


@pytest.mark.parametrize("fault", ["kill", "full"] if PLACES == "all" else ["kill"])
def test_the_recipe_gets_through_to_the_same_model(fault, tiny_run, tmp_path, monkeypatch):
    """The work folder holds an older run, so that every output is replaced."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    command = ["run", tiny_run.config, *(f"--set={setting}" for setting in _QUICK), "--work-dir"]
    clean, work = tmp_path / "clean", shutil.copytree(tiny_run.work, tmp_path / "work")
    csasr(*command, clean)

    places, log = with_faults(fault, PLACES, work, *command, work)

    assert len(places) > 50
    assert "Start from" not in log and "would delete" not in log
    assert [log.count(f"Stage {number} took") for number in range(1, 10)] == [1] * 9
    for name in "data/lang", "data/lm", "exp/decode", "exp/rescore", "exp/graph":
        assert contents(work / name) == contents(clean / name)
    for name in "exp/model/model.safetensors", "exp/model/model.onnx", "exp/results.json":
        assert (work / name).read_bytes() == (clean / name).read_bytes()
    left = {path.suffix for path in hidden(work / "data") + hidden(work / "exp")}
    # A kill just as an empty lock file was to go leaves it, if its output is not written again.
    assert left <= ({".lock"} if PLACES == "all" else set())


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_graph_folder_keeps_the_users_own_file(fault, tiny_run, tmp_path):
    graph = shutil.copytree(tiny_run.graph, tmp_path / "graph")
    (graph / "notes.txt").write_text("mine")
    command = ["graph", "--model", tiny_run.model, "--lm", tiny_run.model / "lm.npz", "--out"]
    places, _ = with_faults(fault, "renames", tmp_path, *command, graph)
    assert "os.rename /.partial.graph" in places
    assert (graph / "notes.txt").read_text() == "mine"
    assert not hidden(tmp_path)


def test_a_write_that_the_system_refuses_is_named_and_costs_nothing(tiny_run, tmp_path):
    """A limit on the size of files stands in for a full disk: here safetensors meets it."""
    work = shutil.copytree(tiny_run.work, tmp_path / "work")
    shutil.rmtree(work / "cache")
    before = contents(work / "exp")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, 100_000))
    command = ["run", tiny_run.config, "--work-dir", work, "--stage=6", "--stop-stage=6"]
    done = csasr(*command, "--set=decode.density=20", check=False, preexec_fn=limit)
    assert done.returncode == 1
    assert ".safetensors cannot be written: File too large. Make room." in done.stderr
    assert contents(work / "exp") == before
    assert "up to date" in csasr(*command).stderr


def test_a_corpus_script_does_not_outlive_a_killed_run(tmp_path):
    script = tmp_path / "make.py"
    script.write_text("import os, time; os.kill(os.getppid(), 9); time.sleep(60); print('alive')")
    done = csasr("run", "--work-dir", tmp_path / "w", f"--set=corpus.script={script}", check=False)
    assert done.returncode == -9
    assert "alive" not in done.stderr


def interrupt(monkeypatch, module, name, after):
    """Count the calls of a function, and press Ctrl-C once, in the call that follows `after`."""
    real, calls = getattr(module, name), []

    def counted(*arguments):
        calls.append(arguments)
        if len(calls) == after + 1:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(module, name, counted)
    return calls


@pytest.mark.parametrize(
    ("change", "again"), [(None, 40), ("cut", 240), ("record", 240), ("source", 240)]
)
def test_prepare_goes_on_from_what_is_whole(change, again, tiny_run, tmp_path, monkeypatch):
    corpus = shutil.copytree(tiny_run.folder / "corpus", tmp_path / "corpus")
    command = ["prepare", str(corpus / "calls.csv"), "--out"]
    calls = interrupt(monkeypatch, cutting, "cut_segments", after=220)
    assert main([*command, str(tmp_path / "cuts")]) == 130
    assert not (tmp_path / "cuts").exists()
    [unfinished] = tmp_path.glob(".partial*")
    if change == "source":
        shutil.copy(corpus / "1.wav", corpus / "0.wav")
    elif change:
        os.truncate(unfinished / ("audio/0/5.wav" if change == "cut" else ".progress/0.json"), 99)

    assert main([*command, str(tmp_path / "cuts")]) == 0

    assert len(calls) - 221 == again
    main([*command, str(tmp_path / "clean")])
    assert prepared(tmp_path / "cuts") == prepared(tmp_path / "clean")
    assert not hidden(tmp_path)


def test_decode_goes_on_from_what_is_whole(tiny_run, tmp_path, monkeypatch, capsys):
    command = ["decode", tiny_run.folder / "corpus/calls.csv", "--model", tiny_run.model]
    command = list(map(str, [*command, "--engine=own", "--lattices"]))
    calls = interrupt(monkeypatch, searches, "_search", after=3)
    assert main([*command, str(tmp_path / "lattices")]) == 130
    os.truncate(next(tmp_path.glob(".progress.*/*/shard-*")), 99)
    capsys.readouterr()

    assert main([*command, str(tmp_path / "lattices")]) == 0

    assert len(calls) == 4 + 2  # The damaged batch, and the last one.
    resumed = capsys.readouterr().out
    main([*command, str(tmp_path / "clean")])
    assert resumed == capsys.readouterr().out
    assert len([json.loads(line) for line in resumed.splitlines()]) == 240
    assert contents(tmp_path / "lattices") == contents(tmp_path / "clean")
    assert not hidden(tmp_path)
