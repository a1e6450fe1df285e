import json
import os
import shutil
import socket
import subprocess
import sys

import torch
from safetensors.torch import load_file

from tests.tiny_recipe import csasr

# Dropout, alignment, gentle steps and a last update that is not full, in few steps.
SETTINGS = [
    "train={epochs: 2, align_after: 1, gentle_steps: 2, batch_seconds: 32, precision: float32}",
    "train.batches_per_update=4",
    "model.dropout=0.1",
]


def on_two_hosts(arguments):
    """Run a torchrun for each host, which meet on this machine's loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = [
            "--nnodes=2",
            "--master_addr=127.0.0.1",
            f"--master_port={free.getsockname()[1]}",
        ]
    launch = [sys.executable, "-m", "torch.distributed.run", *meeting]
    hosts = [
        subprocess.Popen(
            [*launch, f"--node_rank={rank}", "-m", "csasr", *map(str, arguments)],
            env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    try:
        logs = [host.communicate(timeout=600)[1] for host in hosts]
    finally:
        for host in hosts:
            host.terminate()
    assert [host.returncode for host in hosts] == [0, 0], logs
    return logs


def test_two_processes_give_the_updates_of_one(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    work = shutil.copytree(tiny_run.work, tmp_path / "work")
    run = ["run", tiny_run.config, "--work-dir", work, "--stage=3", "--stop-stage=3"]
    run += [f"--set={setting}" for setting in SETTINGS]

    def result():
        model = work / "exp" / "model"
        epochs = json.loads((model / "training.json").read_text())["epochs"]
        return epochs, {k: v.clone() for k, v in load_file(model / "model.safetensors").items()}

    csasr(*run)
    alone = result()
    shutil.rmtree(work / "exp")
    first, second = on_two_hosts(run)
    assert "in 2 processes" in first
    assert "Epoch" not in second
    assert alone[0][1]["ctc"] < alone[0][0]["ctc"]
    torch.testing.assert_close(result(), alone, rtol=1e-3, atol=1e-4)
    assert "up to date" in on_two_hosts(run)[0]
