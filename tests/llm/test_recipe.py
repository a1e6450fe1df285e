import json
import shutil

from safetensors.numpy import load_file

from csasr.lattice.files import read_lattices
from csasr.lattice.nbest import nbest
from csasr.recipe.stamps import read_stamp
from csasr.recipe.work_dir import WorkDir
from tests.tiny_recipe import csasr, json_lines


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


def test_a_deleted_llm_comes_back_from_its_checkpoint_and_can_generate(llm_run, tmp_path):
    exp = shutil.copytree(llm_run.exp.parent, tmp_path / "work") / "exp"
    again = "run", *llm_run.arguments, "--work-dir", exp.parent, "--stop-stage=8"
    shutil.rmtree(exp / "llm")
    assert not read_stamp(7, WorkDir(exp.parent)).key
    (exp / "llm").mkdir()
    (exp / "llm" / "notes.txt").touch()
    assert "would delete" in csasr(*again, "--set=llm.generate=true", check=False).stderr
    (exp / "llm" / "notes.txt").unlink()
    assert "Epoch" not in csasr(*again, "--set=llm.generate=true").stderr
    name = "llm.safetensors"
    assert (exp / "llm" / name).read_bytes() == (llm_run.llm / name).read_bytes()
    assert json.loads((exp / "results.json").read_text())["test"]["llm-hb"]["mer"] < 100
    rows = json_lines((exp / "rescore/test/llm-hb.jsonl").read_text("utf-8"))
    assert len({row["text"] for row in rows}) > 3
