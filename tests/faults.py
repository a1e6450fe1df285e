"""Run a command again and again, each time with a fault at a new place, until it gets through.

    python -m tests.faults kill|full renames|all FOLDER ARGUMENT...

A place is a kind of change to a kind of file in FOLDER: names that differ only in numbers and
hashes count as one. Each run is a fork of a process that has done the imports.
"""

import errno
import gzip
import os
import re
import signal
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path

from csasr.cli.main import main

_CHANGES = {
    "renames": {"os.rename", "shutil.rmtree"},
    "all": {"os.rename", "shutil.rmtree", "os.remove", "os.mkdir", "os.link", "open"},
}
_NEED_ROOM = {"os.rename", "os.mkdir", "os.link", "open"}
_PREPARED = ["torch", "lhotse", "numba", "csasr.recipe.stages.decode", "csasr.recipe.stages.score"]


def with_faults(fault, places, folder, *arguments):
    """Return the places that were hit, and all that the runs logged."""
    command = [sys.executable, "-m", "tests.faults", fault, places, folder, *arguments]
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, cwd=Path(__file__).parents[1]
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "Traceback" not in done.stderr, done.stderr[-3000:]
    return done.stdout.splitlines(), done.stderr


def contents(folder):
    """Every file's bytes, hidden ones too."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def prepared(folder):
    """The `contents` of a folder of cuts, less its own path and the times of its manifests."""
    return {
        name: gzip.decompress(own).replace(bytes(folder), b"") if name.endswith(".gz") else own
        for name, own in contents(folder).items()
    }


def _faulty_run(fault, events, folder, arguments, seen, pipe):
    hit = []

    def watch(event, details):
        if hit or event not in events or folder not in str(details[0]):
            return
        if event == "open" and not details[2] & (os.O_WRONLY | os.O_RDWR):
            return
        if event == "os.mkdir" and Path(details[0]).is_dir():
            return
        name = str(details[0]).removeprefix(folder)
        place = f"{event} {re.sub(r'[0-9a-f]{12,}|(?<!stages/)(?<!partial.)[0-9]+', '#', name)}"
        if place not in seen:
            hit.append(place)
            os.write(pipe, place.encode())
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), details[0])

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.addaudithook(watch)
    try:
        os._exit(main(arguments))
    except BaseException:
        traceback.print_exc()
        os._exit(2)


def _sweep(fault, places, folder, *arguments):
    for name in [f"csasr.cli.{arguments[0]}", *(_PREPARED if arguments[0] == "run" else ())]:
        import_module(name)
    events, seen = _CHANGES[places] if fault == "kill" else _CHANGES[places] & _NEED_ROOM, set()
    while True:
        reader, writer = os.pipe()
        if not (child := os.fork()):
            _faulty_run(fault, events, folder, arguments, seen, writer)
        os.close(writer)
        status = os.waitpid(child, 0)[1]
        with os.fdopen(reader) as pipe:
            place = pipe.read()
        if not place:
            return os.waitstatus_to_exitcode(status)
        seen.add(place)
        print(place, flush=True)


if __name__ == "__main__":
    sys.exit(_sweep(*sys.argv[1:]))
