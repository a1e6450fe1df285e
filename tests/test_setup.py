"""Which environment `run.sh` sets up. nvidia-smi, uname and uv are mocks."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
_UV = """
echo "$*" >> "$CALLS"
if [[ $1 != venv ]]; then exit ${INSTALL_STATUS:-0}; fi
if [[ $NO_PYTHON_3_10 && " $* " == *" 3.10 "* ]]; then exit 2; fi
mkdir -p "${!#}/bin" && cd "${!#}/bin"
printf '#!/bin/sh\\n' > python
printf '#!/bin/sh\\necho "$0" "$@"\\n' > csasr
chmod +x python csasr
"""


@pytest.fixture
def run(tmp_path):
    checkout, mocks = tmp_path / "my checkout", tmp_path / "bin"
    for name in "utils", "requirements":
        shutil.copytree(ROOT / name, checkout / name)
    (checkout / "egs" / "hinglish_8k").mkdir(parents=True)
    for name in "pyproject.toml", "egs/hinglish_8k/run.sh":
        shutil.copy(ROOT / name, checkout / name)
    mocks.mkdir()
    scripts = {
        "uv": _UV,
        "uname": 'echo "${SYSTEM:-Linux x86_64}"',
        "nvidia-smi": '[[ $GPUS ]] && printf "%s\\n" $GPUS',
    }
    for name, script in scripts.items():
        (mocks / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (mocks / name).chmod(0o755)

    def run(**variables):
        calls = tmp_path / "calls"
        calls.write_text("")
        environment = {"PATH": f"{mocks}:{os.defpath}", "CALLS": str(calls), **variables}
        command = [checkout / "egs/hinglish_8k/run.sh", "--stage", "1"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        return done.stdout.removeprefix(f"{checkout}/"), done.stderr, calls.read_text()

    return run


@pytest.mark.parametrize(
    ("variables", "venv", "reason"),
    [
        ({}, ".venv", ""),
        ({"GPUS": "8.6 7.0"}, ".venv", ""),
        ({"GPUS": "[N/A]"}, ".venv", ""),
        ({"GPUS": "8.9"}, ".venv-current", "GPU is too new"),
        ({"GPUS": "8.0 9.0"}, ".venv-current", "GPU is too new"),
        ({"GPUS": "12.0"}, ".venv-current", "GPU is too new"),
        ({"GPUS": "9.0", "CSASR_ENV": "locked"}, ".venv", ""),
        ({"CSASR_ENV": "current"}, ".venv-current", ""),
        ({"SYSTEM": "Linux aarch64"}, ".venv-current", "x86-64"),
        ({"NO_PYTHON_3_10": "1"}, ".venv-current", "Python 3.10"),
    ],
)
def test_the_choice(run, variables, venv, reason):
    output, log, calls = run(**variables)
    assert output == f"{venv}/bin/csasr run --stage 1\n"
    assert reason in log if reason else not log
    assert ("--require-hashes" in calls) == (venv == ".venv")
    again, _, calls = run(**variables)
    assert again == output
    assert "install" not in calls


def test_a_choice_that_cannot_be_met_runs_nothing(run):
    assert run(CSASR_ENV="locked", NO_PYTHON_3_10="1")[0] == ""
    assert run(CSASR_ENV="newest")[:2] == ("", "CSASR_ENV is locked or current, not newest.\n")


def test_a_failed_install_is_tried_again(run):
    assert run(INSTALL_STATUS="1")[0] == ""
    assert "--require-hashes" in run()[2]
