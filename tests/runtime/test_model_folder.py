import json
import shutil

import pytest

from csasr import CsasrError, Recognizer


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


def test_a_folder_that_is_no_model_or_not_exported_says_so(model, tmp_path):
    with pytest.raises(CsasrError, match="not a model folder"):
        Recognizer.load(tmp_path)
    (model / "model.onnx").unlink()
    with pytest.raises(CsasrError, match="stage 9"):
        Recognizer.load(model)
