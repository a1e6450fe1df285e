"""Time every command and public call at two sizes: `python -m benchmarks.ten_times work/demo`.

Each has a fresh process, and start-up counts. Put it under `taskset -c 0` for one core's figures.
Run it twice after an install, as Numba compiles in the first run.
"""

import argparse
import json
import math
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.ten_times_cases import CASES, Case, untimed

_COLUMNS = ["Job", "Small input", "CPU, s", "Ten times", "Ratio", "Peak MB", "Ten times", "Wall, s"]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", type=Path, help="the work folder of a finished demo run")
    names = [case.name for case in CASES]
    parser.add_argument("--only", action="append", choices=names, metavar="NAME")
    parser.add_argument("--scale", type=float, default=1, help="multiply every size by this")
    parser.add_argument("--inputs", type=Path, metavar="DIR", help="keep the inputs here")
    args = parser.parse_args()
    _print_row(_COLUMNS)
    _print_row(["---"] * len(_COLUMNS))
    # A process's peak memory starts from that of its parent, so another one makes the inputs.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn")) as maker:
        folders = args.demo.resolve(), (args.inputs or Path(scratch)).resolve()
        for case in (case for case in CASES if case.name in (args.only or names)):
            size = math.ceil(case.size * args.scale)
            sizes = sorted({size, 10 * size})  # Only one for a command without input.
            costs = [_measure(maker.submit(_command, case, n, *folders).result()) for n in sizes]
            small, large = costs[0], costs[-1]
            times = [f"{small.cpu:.1f}", f"{large.cpu:.1f}", f"{large.cpu / small.cpu:.1f}x"]
            peaks = [f"{small.megabytes:.0f}", f"{large.megabytes:.0f}"]
            walls = f"{small.wall:.1f}, {large.wall:.1f}"
            _print_row([f"`{case.name}`", case.input.format(f"{size:,}"), *times, *peaks, walls])
    if missing := untimed():
        sys.exit(f"No case times: {', '.join(missing)}")


def _print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def _command(case: Case, size: int, demo: Path, folder: Path) -> list[str]:
    from benchmarks.ten_times_inputs import Inputs

    fill = Inputs(demo, folder, size).fill
    if case.python:
        return [
            sys.executable,
            "-c",
            f"import csasr\nfrom pathlib import Path\n{fill(case.template)}",
        ]
    return [sys.executable, "-m", "csasr", *map(fill, shlex.split(case.template))]


def _measure(command: list[str]) -> Cost:
    """Run it in an empty folder. The cost includes that of the processes which it starts."""
    with TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        started, serves = time.perf_counter(), "serve" in command
        *server, call = command
        process = subprocess.Popen(
            server if serves else command,
            cwd=folder,
            stdout=subprocess.PIPE if serves else subprocess.DEVNULL,
            stderr=log,
            text=True,
        )
        if serves:
            try:
                _send(Path(call), process.stdout.readline().split("://")[-1].strip())
            finally:
                process.terminate()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{shlex.join(command)} failed:\n{log.read()[-2000:]}")
    wall = time.perf_counter() - started
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * 1024 / 1e6)


def _send(call: Path, address: str) -> None:
    """Send a WAV file as Vosk's clients do, 200 ms at a time."""
    from websockets.sync.client import connect

    with connect(f"ws://{address}/") as socket, call.open("rb") as file:
        while packet := file.read(3200):
            socket.send(packet)
            socket.recv()
        socket.send(json.dumps({"eof": 1}))
        assert "text" in json.loads(socket.recv())


if __name__ == "__main__":
    main()
