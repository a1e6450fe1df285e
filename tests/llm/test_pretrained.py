import json
import shutil

import pytest

from csasr.errors import CsasrError
from csasr.llm.config import LlmModelConfig
from csasr.llm.pretrained import check_models, count_weights, load_lm
from tests.tiny_recipe import csasr


def changed(folder, copy, **shape):
    shutil.copytree(folder, copy)
    file = copy / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | shape))
    return copy


def check(lm, whisper):
    check_models(LlmModelConfig(name=str(lm), encoder={"name": str(whisper)}), training=True)


def test_a_model_that_does_not_fit_stops_the_run_before_any_work(tiny_lm, tiny_whisper, tmp_path):
    huge = changed(tiny_lm, tmp_path / "huge", hidden_size=1 << 20, intermediate_size=1 << 22)
    names = f"--set=llm.model.name={huge}", f"--set=llm.model.encoder.name={tiny_whisper}"
    done = csasr("run", "--set=decode.methods=[llm]", *names, cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert "GB are free" in done.stderr
    assert not (tmp_path / "work").exists()


def test_a_model_that_cannot_be_fetched_is_named(tiny_whisper, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(CsasrError, match=r"Cannot fetch config\.json of nobody/nothing"):
        check("nobody/nothing", tiny_whisper)


def test_a_kind_that_transformers_lacks_points_to_the_current_one(tiny_lm, tiny_whisper, tmp_path):
    with pytest.raises(CsasrError, match=r"future.*CSASR_ENV=current"):
        check(changed(tiny_lm, tmp_path / "new", model_type="future"), tiny_whisper)


def test_a_folder_without_weights_or_of_the_wrong_kind_is_refused(tiny_lm, tiny_whisper, tmp_path):
    (changed(tiny_lm, tmp_path / "bare") / "model.safetensors").unlink()
    with pytest.raises(CsasrError, match="no safetensors"):
        check(tmp_path / "bare", tiny_whisper)
    with pytest.raises(CsasrError, match="not a Whisper model"):
        check(tiny_lm, tiny_lm)
    with pytest.raises(CsasrError, match="not a causal LM"):
        check(tiny_whisper, tiny_whisper)


def test_the_count_of_weights_is_near_the_true_one(tiny_lm):
    lm = load_lm(str(tiny_lm))
    assert count_weights(lm.config) == pytest.approx(lm.num_parameters(), rel=0.01)
