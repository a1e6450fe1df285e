import json
import re
import shutil

import numpy as np
import pytest

from csasr.errors import CsasrError
from csasr.graph.lexicon import Lexicon
from csasr.recipe.config_file import load_config
from csasr.recipe.runner import run_recipe
from csasr.recipe.work_dir import WorkDir
from tests.tiny_recipe import WORDS, json_lines

BASELINES = ["decode.methods=[1best,monolingual,cascade]", "decode.engine=own"]
QUICK = ["baselines.train={epochs: 4, classifier_epochs: 4, classifier_dim: 32, windows: [0.5]}"]


def test_the_baselines_train_once_and_only_the_cascade_follows_switches(tiny_run, tmp_path, caplog):
    work = WorkDir(shutil.copytree(tiny_run.work, tmp_path / "work"))
    caplog.set_level("INFO", "csasr")

    def run(*overrides, first=3):
        caplog.clear()
        run_recipe(load_config(tiny_run.config, [*BASELINES, *QUICK, *overrides]), work, first, 8)
        return [int(number) for number in re.findall(r"Stage (\d) took", caplog.text)]

    def heard(method):
        return json_lines((work.decode / "test" / f"{method}.jsonl").read_text())

    with pytest.raises(CsasrError, match="Start from stage 4"):
        run(first=6)
    assert run() == [4, 5, 6, 7, 8]
    results = json.loads(work.results_file.read_text())["test"]
    assert results["cascade"]["mer"] < 20 < results["monolingual"]["mer"]
    assert all(len({word["lang"] for word in row["words"]}) <= 1 for row in heard("monolingual"))
    for ours, theirs in zip(heard("1best"), heard("cascade"), strict=True):
        assert all(word["lang"] == WORDS[word["word"]] for word in theirs["words"])
        if ours["text"] == theirs["text"]:
            starts = [[word["start"] for word in row["words"]] for row in (ours, theirs)]
            assert np.median(np.abs(np.subtract(*starts))) < 0.3

    (tmp_path / "domain.txt").write_text("मेरा transfer कल होगा\n", encoding="utf-8")
    assert run(f"lm.text={tmp_path / 'domain.txt'}") == [4, 5, 6, 7, 8]
    assert "Epoch" not in caplog.text
    english = Lexicon.read(work.lm / "en" / "lexicon.txt", work.model.tokens)
    assert set(english) == {"loan", "branch", "transfer"}
