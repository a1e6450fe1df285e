import json
import shutil
from pathlib import Path

import pytest
import transformers
import yaml
from safetensors.numpy import load_file

from csasr.lattice.files import read_lattices
from csasr.lattice.nbest import nbest
from tests.llm.tiny_llm import write_lm
from tests.tiny_recipe import csasr, json_lines

PAPER = Path(__file__).parents[2] / "egs/hinglish_8k/conf/llm-paper.yaml"


def test_both_methods_are_scored_with_b_mer_for_each_language(llm_run):
    results = json.loads((llm_run.exp / "results.json").read_text())
    for method, first in ("llm", "1best"), ("llm-hb", "1best-hotwords"):
        own = results["test"][method]
        assert own["mer"] <= results["test"][first]["mer"] + 5
        assert own["b_mer"] == own["en_b_mer"] < 30
        assert own["hi_b_mer"] is None


def test_the_second_pass_only_chooses_among_the_first_passes_paths(llm_run):
    lattices = dict(read_lattices(llm_run.exp / "decode/test/1best-hotwords.lattices"))
    rows = json_lines((llm_run.exp / "rescore/test/llm-hb.jsonl").read_text("utf-8"))
    assert len(rows) == len(lattices)
    for row in rows:
        assert row["text"] in [path.text for path in nbest(lattices[row["id"]])]
        assert all(w["start"] < w["end"] and w["lang"] and w["conf"] > 0 for w in row["words"])


def test_only_trained_weights_are_saved_and_no_language_head(llm_run):
    names = load_file(llm_run.llm / "llm.safetensors")
    assert {name.split(".")[0] for name in names} == {
        "adaptor",
        "lm",
        "new_words",
        "new_word_biases",
    }
    assert all("lora_" in name for name in names if name.startswith("lm."))


def test_another_way_to_decode_trains_nothing_again(llm_run, tmp_path):
    shutil.copytree(llm_run.exp.parent, tmp_path / "work")
    again = "--work-dir", tmp_path / "work", "--set=llm.generate=true", "--stop-stage=8"
    assert "Epoch" not in csasr("run", *llm_run.arguments, *again).stderr
    results = json.loads((tmp_path / "work/exp/results.json").read_text())
    assert results["test"]["llm-hb"]["mer"] < 100
    rows = json_lines((tmp_path / "work/exp/rescore/test/llm-hb.jsonl").read_text("utf-8"))
    assert len({row["text"] for row in rows}) > 3


def test_the_papers_config_runs_on_a_tiny_model_of_its_kind(llm_run, tiny_whisper, tmp_path):
    """The locked transformers has no Qwen3, so there it is Qwen2."""
    kind = "Qwen3" if hasattr(transformers, "Qwen3Config") else "Qwen2"
    llm = yaml.safe_load(PAPER.read_text())["llm"]
    llm["model"] |= {"name": str(write_lm(tmp_path, kind)), "encoder": {"name": str(tiny_whisper)}}
    llm["model"]["adaptor"]["hidden"] = 16
    llm["train"] |= {"epochs": 1, "workers": 1}
    work = tmp_path / "work"
    shutil.copytree(llm_run.exp.parent, work)
    arguments = *llm_run.arguments, "--work-dir", work, f"--set=llm={yaml.safe_dump(llm)}"
    csasr("run", *arguments, "--stop-stage=8")
    assert "b_mer" in json.loads((work / "exp/results.json").read_text())["test"]["llm-hb"]
    name = "conv1.weight"
    before = load_file(tiny_whisper / "model.safetensors")[f"model.encoder.{name}"]
    after = load_file(work / "exp/llm/llm.safetensors")[f"encoder.whisper.{name}"]
    assert after != pytest.approx(before, abs=1e-6)
