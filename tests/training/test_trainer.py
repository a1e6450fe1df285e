"""The loop alone, on a task that is no recogniser: an adaptor on a frozen layer."""

import struct

import pytest
import torch
from safetensors.torch import load_file
from tensorboardX.proto.event_pb2 import Event
from torch import nn

from csasr.errors import CsasrError
from csasr.training.checkpoint import Progress
from csasr.training.config import LoopConfig
from csasr.training.task import Task
from csasr.training.trainer import Trainer
from csasr.training.updater import Updater

SETTINGS = {"epochs": 3, "learning_rate": 0.05, "precision": "float32", "workers": 0}


class Killed(Exception):
    pass


class Regression(Task):
    def __init__(self, life=None, rows=4, dropout=0.1):
        super().__init__()
        torch.manual_seed(0)
        self.frozen, self.adaptor = nn.Linear(6, 8).requires_grad_(False), nn.Linear(8, 6)
        self.dropout, self.inputs = nn.Dropout(dropout), torch.randn(24, 6).split(rows)
        self.life, self.epochs = life, []

    def batches(self, progress, per_update):
        return self.inputs

    def matrices(self):
        return [self.adaptor.weight]

    def forward(self, batch, rng):
        if self.life is not None and (life := self.life) <= 0:
            raise Killed
        self.life = self.life and life - 1
        return {"loss": (self.adaptor(self.dropout(self.frozen(batch))) - batch).square().mean()}

    def validate(self):
        self.epochs.append(self.adaptor.weight.detach().clone())
        return {"size": self.adaptor.weight.norm().item()}


def trainer(path, task=None, **settings):
    config = LoopConfig(**SETTINGS | {"checkpoint_seconds": 0} | settings)
    return Trainer(task or Regression(), config, path / "a.safetensors", path / "curves")


def weights(path, task=None, **settings):
    (own := trainer(path, task, **settings)).train()
    return own.task.adaptor.weight


def test_only_trained_weights_change_and_are_saved(tmp_path):
    own = trainer(tmp_path)
    first, _, last = own.train()
    assert last["loss"] < 0.8 * first["loss"]
    assert torch.equal(own.task.frozen.weight, Regression().frozen.weight)
    saved = {name for name in load_file(own.checkpoint) if name.startswith("weights/")}
    assert saved == {"weights/adaptor.weight", "weights/adaptor.bias"}
    assert [path.name for path in tmp_path.glob("*.safetensors")] == ["a.safetensors"]


def test_accumulated_batches_give_the_update_of_one_large_batch(tmp_path):
    small = weights(tmp_path / "small", Regression(rows=4, dropout=0), batches_per_update=3)
    torch.testing.assert_close(small, weights(tmp_path / "large", Regression(rows=12, dropout=0)))


@pytest.mark.parametrize("life", [1, 8, 13, 21])
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, life):
    settings = {"batches_per_update": 4, "average_epochs": 2}
    with pytest.raises(Killed):
        weights(tmp_path, Regression(life), **settings)
    resumed = Regression(life=24 - life // 4 * 4)
    assert torch.equal(weights(tmp_path, resumed, **settings), weights(tmp_path / "b", **settings))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-100],
        lambda data: b"",
        lambda data: data[:-900] + bytes(100) + data[-800:],
    ],
    ids=["truncated", "empty", "zeroed"],
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(tmp_path, damage, caplog):
    with pytest.raises(Killed):
        (killed := trainer(tmp_path, Regression(life=10))).train()
    killed.checkpoint.write_bytes(damage(killed.checkpoint.read_bytes()))
    assert trainer(tmp_path).progress.step == 9
    assert "is damaged" in caplog.text
    assert torch.equal(weights(tmp_path), weights(tmp_path / "whole"))


@pytest.mark.parametrize("count", [2, 50])
def test_the_model_is_the_mean_of_the_last_epochs(tmp_path, count):
    weights(tmp_path / "plain", plain := Regression())
    expected = torch.stack(plain.epochs[-count:]).mean(0)
    torch.testing.assert_close(weights(tmp_path, average_epochs=count), expected)


def test_an_oversized_batch_is_found_before_any_update(tmp_path):
    task = Regression()
    task.largest_batches = lambda: [torch.zeros(1, 6).expand(1 << 45, 6)]
    with pytest.raises(CsasrError, match=r"does not fit in memory.*batch_seconds"):
        weights(tmp_path, task)
    assert torch.equal(task.adaptor.weight, Regression().adaptor.weight)


def test_divergence_is_reported_and_not_saved(tmp_path):
    task = Regression()
    task.inputs[2][0, 0] = torch.inf
    with pytest.raises(CsasrError, match="diverged"):
        weights(tmp_path, task)
    assert trainer(tmp_path).task.adaptor.weight.isfinite().all()


def test_float16_scales_the_loss_and_skips_an_overflow():
    results = []
    for dtype in torch.float32, torch.float16:
        task, progress = Regression(dropout=0), Progress()
        updater = Updater(task, task.matrices(), LoopConfig(), dtype)
        if dtype == torch.float16:
            task(task.inputs[0] * torch.inf, None)["loss"].backward()
            assert updater.step(0.5, progress) is None
            assert progress.loss_scale == Progress().loss_scale / 2
        (task(task.inputs[0], None)["loss"] * updater.loss_scale(progress)).backward()
        results.append((updater.step(0.5, progress), task.state_dict()))
    torch.testing.assert_close(*results, rtol=1e-5, atol=1e-6)


def test_tensorboard_gets_the_losses(tmp_path):
    history = trainer(tmp_path).train()
    [file] = (tmp_path / "curves").iterdir()
    data, curves = file.read_bytes(), {}
    while data:  # A record is its length, a checksum, an event and another checksum.
        [length] = struct.unpack_from("<Q", data)
        event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
        for value in event.summary.value:
            curves.setdefault(value.tag, {})[event.step] = value.simple_value
    expected = {6 * number: epoch["loss"] for number, epoch in enumerate(history, start=1)}
    assert curves["epoch/loss"] == pytest.approx(expected)
    assert {"epoch/size", "train/loss", "train/learning_rate"} <= curves.keys()
