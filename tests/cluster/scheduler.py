"""A real Dask scheduler and workers on loopback, each a process, started as a user would."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[2]
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass
class Scheduler:
    folder: Path
    address: str = ""
    processes: list[subprocess.Popen] = field(default_factory=list)

    def start(self, *arguments):
        environment = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}
        command = [sys.executable, "-m", "dask", *map(str, arguments), *_LOOPBACK]
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(command, stderr=log, cwd=self.folder, env=environment)
        self.processes.append(process)
        return process

    def add_worker(self):
        """Nothing starts it again if it is killed."""
        options = ["--nthreads", 1, "--no-nanny", "--local-directory", self.folder]
        return self.start("worker", self.address, *options, "--preload", "csasr.cli.cpu")


@contextmanager
def running_scheduler(folder):
    scheduler, file = Scheduler(folder), folder / "scheduler.json"
    try:
        scheduler.start("scheduler", "--port", 0, "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        scheduler.address = json.loads(file.read_text())["address"]
        yield scheduler
    finally:
        for process in scheduler.processes:
            process.kill()
            process.wait()


def wait_for(condition, patience=300):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
