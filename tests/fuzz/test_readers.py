import os
import subprocess
import sys

from tests.conftest import ROOT
from tests.tiny_recipe import json_lines


def test_a_damaged_file_is_used_or_refused_within_the_caps_on_time_and_memory():
    settings = {"NUMBA_DISABLE_JIT": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "tests.fuzz.run"]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | settings, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr
    results = json_lines(done.stdout)
    assert {one["reader"]: one["faults"] for one in results if one["faults"]} == {}
    assert results and all(one["read"] and one["refused"] for one in results)
