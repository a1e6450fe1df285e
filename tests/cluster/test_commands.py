"""On a real scheduler, with a worker killed, the output is that of one process."""

import shutil
import subprocess
import sys

import pytest

from csasr.cli.main import main
from csasr.cluster.workers import Workers
from csasr.data.config import PrepareConfig
from csasr.data.prepare import prepare
from csasr.errors import InterruptionError
from tests.cluster.scheduler import running_scheduler, wait_for
from tests.faults import contents, prepared
from tests.tiny_recipe import csasr


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with running_scheduler(tmp_path_factory.mktemp("dask")) as running:
        yield running


def living(scheduler, count):
    workers = [process for process in scheduler.processes[1:] if process.poll() is None]
    return workers + [scheduler.add_worker() for _ in range(count - len(workers))]


def test_prepare(scheduler, tiny_run, tmp_path, monkeypatch):
    """The command of one recording kills the first worker that runs it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "audio").symlink_to(tiny_run.folder / "corpus")
    (tmp_path / "kaldi").mkdir()
    sources = [f"audio/{n % 240}.wav" for n in range(650)]
    sources[300] = "mkdir killed && kill -9 $PPID; cat audio/0.wav |"
    sources[500] = "audio/absent.wav"
    (tmp_path / "kaldi/wav.scp").write_text("".join(f"u{n} {s}\n" for n, s in enumerate(sources)))
    (tmp_path / "kaldi/text").write_text("".join(f"u{n} loan\n" for n in range(650)))
    workers, command = living(scheduler, 2), ["prepare", "kaldi", "--allow-commands", "--out"]

    status = main([*command, "shared", "--scheduler", scheduler.address])

    assert [worker.poll() for worker in workers].count(-9) == 1
    assert main([*command, "alone"]) == status
    assert prepared(tmp_path / "shared") == prepared(tmp_path / "alone")
    assert len(list(tmp_path.glob("shared/audio/*/*"))) == 649


def test_local_workers_add_one_line_to_the_log(tiny_run, tmp_path):
    done = csasr("prepare", tiny_run.folder / "corpus/calls.csv", "--out", tmp_path, "--workers=2")
    assert done.stderr == "Using 2 Dask workers\n"
    assert len(list(tmp_path.glob("audio/*/*"))) == 240


def test_stage_6(scheduler, tiny_run, tmp_path):
    work = shutil.copytree(tiny_run.work, tmp_path / "work")
    shutil.rmtree(work / "exp" / "decode")
    [worker] = living(scheduler, 1)
    command = [sys.executable, "-m", "csasr", "run", tiny_run.config, "--work-dir", work]
    command += ["--stop-stage", "6", "--set", f"cluster.scheduler={scheduler.address}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        wait_for(lambda: any(work.glob("exp/.progress.decode/*/words.json")) or run.poll())
        worker.kill()
        worker.wait()
        assert run.poll() is None
        scheduler.add_worker()
        log = run.stderr.read()
    assert run.returncode == 0, log
    assert log.count("up to date") == 6
    assert contents(work / "exp" / "decode") == contents(tiny_run.work / "exp" / "decode")
    assert not any(work.glob("exp/.*"))


def test_decode(scheduler, tiny_run, tmp_path, capsys):
    living(scheduler, 1)
    (tmp_path / "hotwords.txt").write_text("branch\n")
    command = ["decode", tiny_run.folder / "corpus" / "calls.csv", "--model", tiny_run.model]
    command = list(map(str, [*command, "--hotwords", tmp_path / "hotwords.txt", "--format=text"]))
    assert main([*command, "--scheduler", scheduler.address]) == 0
    shared = capsys.readouterr().out
    assert main(command) == 0
    assert shared == capsys.readouterr().out
    assert shared.count("\n") == 240


def test_audio_that_a_worker_cannot_see_is_not_dropped_as_missing(tiny_run, tmp_path):
    corpus = shutil.copytree(tiny_run.folder / "corpus", tmp_path / "corpus")

    class Elsewhere(Workers):
        def map(self, function, tasks):
            tasks = list(tasks)
            (corpus / "7.wav").unlink()
            return map(function, tasks)

    sources = {"train": corpus / "calls.csv"}
    with pytest.raises(InterruptionError, match=r"7\.wav is not there on"):
        prepare(sources, tmp_path / "cuts", PrepareConfig(), workers=Elsewhere())
