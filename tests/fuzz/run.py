"""Give each reader damaged files, and print a line of JSON about each reader.

    NUMBA_DISABLE_JIT=1 python -m tests.fuzz.run [--seeds 1000] [--first 0] [READER...]

Without compiling, an index out of range in a kernel is an error and no stray read or write.
"""

import argparse
import faulthandler
import json
import logging
import os
import resource
import signal
import traceback
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from csasr.errors import CsasrError
from tests.fuzz import stored_files, text_files

CASES = text_files.CASES | stored_files.CASES
CPU_SECONDS_A_FILE, MEMORY = 5, 2 << 30


class TooSlow(BaseException):
    pass


def fuzz(reader, seeds):
    counts, faults = {"read": 0, "refused": 0}, {}
    for seed in seeds:
        with TemporaryDirectory() as folder:
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_A_FILE)
            try:
                CASES[reader](Random(seed), Path(folder))
                counts["read"] += 1
            except CsasrError:
                counts["refused"] += 1
            except (Exception, TooSlow) as error:
                frames = traceback.extract_tb(error.__traceback__)
                last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
                place = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
                faults.setdefault(place, f"seed {seed}: {error!s:.100}")
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
    return {"reader": reader, **counts, "faults": faults}


def _stop(*_):
    raise TooSlow


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("readers", nargs="*", default=CASES)
    parser.add_argument("--seeds", type=int, default=60)
    parser.add_argument("--first", type=int, default=0)
    args = parser.parse_args()
    faulthandler.enable()
    logging.disable()
    signal.signal(signal.SIGPROF, _stop)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (10 * args.seeds + 60,) * 2)
    with TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        for reader in args.readers:
            print(json.dumps(fuzz(reader, range(args.first, args.first + args.seeds))), flush=True)
