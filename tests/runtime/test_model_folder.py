import json
import os
import shutil

import numpy as np
import onnx
import pytest

from csasr import CsasrError, Recognizer
from csasr.runtime.session import open_network
from tests.tiny_recipe import say


@pytest.fixture
def model(tiny_run, tmp_path):
    return shutil.copytree(tiny_run.model, tmp_path / "model")


@pytest.mark.parametrize("name", ["model.json", "model.onnx", "tuning.json", "inventories.json"])
def test_a_truncated_file_is_called_damaged(model, name):
    (model / name).write_bytes((model / name).read_bytes()[:40])
    with pytest.raises(CsasrError, match="damaged"):
        Recognizer.load(model)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "newer csasr"), ({"token_digest": "0"}, "not the one that trained")],
)
def test_a_mismatch_is_refused(model, change, message):
    info = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(info | change))
    with pytest.raises(CsasrError, match=message):
        Recognizer.load(model)


@pytest.mark.parametrize("name", ["model.onnx", "streaming.int8.onnx"])
def test_a_network_cannot_read_another_file(model, tmp_path, name):
    network = onnx.load(model / name)
    tensor = max(network.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    (tmp_path / "private").write_bytes(tensor.raw_data)
    onnx.external_data_helper.set_external_data(tensor, "../private")
    tensor.ClearField("raw_data")
    (model / name).write_bytes(network.SerializeToString())
    with pytest.raises(CsasrError, match=name) as refusal:
        Recognizer.load(model, live=name != "model.onnx")
    assert "takes weights from other files" in f"{refusal.value} {refusal.value.__cause__}"


def test_an_operator_that_is_not_built_in_is_refused(model):
    network = onnx.load(model / "model.onnx")
    network.opset_import.add(domain="ai.onnx.contrib", version=1)
    network.graph.node[0].domain, network.graph.node[0].op_type = "ai.onnx.contrib", "PyOp"
    onnx.save(network, model / "model.onnx")
    with pytest.raises(CsasrError, match="not a registered"):
        open_network(model / "model.onnx")


def test_a_pickle_is_not_run(model, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    np.savez(model / "lm.npz", format_version=np.array([Payload()]))
    with pytest.raises(CsasrError, match=r"lm\.npz is damaged"):
        Recognizer.load(model)
    assert not (tmp_path / "made").exists()


def test_features_that_the_network_does_not_take_are_named(model, tiny_run):
    info = json.loads((model / "model.json").read_text())
    info["config"]["fbank"]["num_bins"] += 1
    (model / "model.json").write_text(json.dumps(info))
    with pytest.raises(CsasrError, match=r"model\.onnx failed"):
        Recognizer.load(model, tiny_run.graph).transcribe(say("मेरा खाता")[0])


def test_a_folder_that_is_no_model_or_not_exported_says_so(model, tmp_path):
    with pytest.raises(CsasrError, match="not a model folder"):
        Recognizer.load(tmp_path)
    (model / "model.onnx").unlink()
    with pytest.raises(CsasrError, match="stage 9"):
        Recognizer.load(model)
