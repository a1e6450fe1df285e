import os
import signal
import subprocess
import sys
import time
from itertools import count, islice
from pathlib import Path

import psutil
import pytest

from csasr.cluster.config import ClusterConfig
from csasr.cluster.workers import Workers
from csasr.cores import usable_cores
from csasr.errors import CsasrError, InterruptionError
from csasr.files import read_text
from tests.cluster.scheduler import running_scheduler, wait_for


def test_one_worker_or_one_task_loads_no_dask():
    code = """
import sys
from csasr.cluster.workers import ClusterConfig, Workers
print(*Workers().map(abs, [-1, -2]), *Workers(ClusterConfig(workers=8)).map(abs, [-3]))
print("dask" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 2 3\nFalse\n"


@pytest.fixture(scope="module")
def local():
    with Workers(ClusterConfig(workers=2)) as workers:
        yield workers


def test_results_come_in_order_from_an_endless_list(local):
    def slow_at_first(n):
        time.sleep(0.2 * (n == 0))
        return n * n, os.getpid(), usable_cores()

    squares, pids, cores = zip(*islice(local.map(slow_at_first, count()), 40), strict=True)
    assert squares == tuple(n * n for n in range(40))
    assert os.getpid() not in pids
    assert set(cores) == {1}


def test_relative_paths_and_errors_are_as_in_one_process(local, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a").write_text("text")
    results = local.map(read_text, [Path("a"), Path("b")])
    assert next(results) == "text"
    with pytest.raises(CsasrError, match=r"^b: cannot be read"):
        next(results)


def test_a_local_cluster_listens_on_loopback_and_only_with_keys(local):
    def own_address(_):
        from distributed import get_worker

        return get_worker().address, get_worker().scheduler.address

    for addresses in local.map(own_address, range(2)):
        assert all(address.startswith("tls://127.0.0.1:") for address in addresses)
    family = [psutil.Process(), *psutil.Process().children()]
    sockets = [own for process in family for own in process.net_connections()]
    assert {own.laddr.ip for own in sockets if own.status == "LISTEN"} == {"127.0.0.1"}


def test_lhotse_takes_the_executor(local, tiny_run, tmp_path):
    from csasr.data.cuts import read_cuts

    cuts = read_cuts(tiny_run.work / "data" / "cuts", "dev").subset(first=4)
    saved = cuts.save_audios(tmp_path, executor=local.executor, num_jobs=2, progress_bar=False)
    assert sorted(cut.id for cut in saved) == sorted(cut.id for cut in cuts)
    assert len(list(tmp_path.rglob("*.wav"))) == 4


def test_a_task_that_kills_every_worker_and_a_lost_scheduler_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    with (
        running_scheduler(tmp_path) as scheduler,
        Workers(ClusterConfig(scheduler=scheduler.address)) as workers,
    ):
        worker = scheduler.add_worker()
        with pytest.raises(InterruptionError, match="died on one batch"):
            list(workers.map(signal.raise_signal, [signal.SIGKILL]))
        wait_for(worker.poll)

        def tasks():
            yield from (1, 2)
            scheduler.processes[0].kill()

        with pytest.raises(InterruptionError, match="scheduler has gone"):
            list(workers.map(abs, tasks()))
