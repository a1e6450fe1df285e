"""Whole studies, on a corpus and a network so small that they learn nothing."""

import json
import logging
import re
from random import Random

import pytest
from filelock import FileLock

from csasr.cli.main import main
from csasr.recipe.fingerprint import fingerprint
from tests.tiny_recipe import WORDS, write_speech

BASE = """\
model: {fbank: {num_bins: 24}, subsampling_channels: 4, dim: 16, blocks: 1, lid_blocks: [1]}
train: {epochs: 1, batch_seconds: 12, precision: float32}
augment: {codec_prob: 0, noise_prob: 0, reverb_prob: 0}
decode:
  engine: own
  search: {search_beam: 6, lattice_beam: 2}
  prior_scales: [0]
  lm_scales: [1]
  word_bonuses: [2]
"""
STUDY = """\
base: base.yaml
arms:
  base: {seeds: [0, 1]}
  greedy: {method: ctc-greedy-search}
  bigram: {set: {lm.order: 2}}
  little: {set: {prepare.train_hours: 0.003, text.joint: true}}
"""


class Study:
    def __init__(self, folder):
        self.folder, self.work = folder, folder / "work"
        (folder / "base.yaml").write_text(BASE)
        (folder / "study.yaml").write_text(STUDY)
        (folder / "corpus").mkdir()
        rng = Random(0)
        for name, size in {"train": 20, "dev": 3, "test": 6}.items():
            with (folder / "corpus" / f"{name}.jsonl").open("w") as table:
                for number in range(size):
                    text = " ".join(rng.sample(list(WORDS), 5))
                    audio = write_speech(folder / "corpus" / f"{name}{number}.wav", text)
                    row = {"audio": audio.name, "text": text, "snr_db": 5 * (number % 2)}
                    print(json.dumps(row), file=table)

    def run(self, *arguments):
        corpus = f"corpus.source={self.folder / 'corpus'}"
        file, work = str(self.folder / "study.yaml"), str(self.work)
        return main(["study", file, "--work-dir", work, "--set", corpus, *arguments])

    def figures(self):
        return json.loads((self.work / "study.json").read_text())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("study"))
    assert study.run("--only", "base") == 0
    return study


def stages_run(caplog):
    return [int(number) for number in re.findall(r"Stage (\d) took", caplog.text)]


def test_arms_run_only_the_stages_that_are_their_own(study, caplog, capsys):
    caplog.set_level(logging.INFO, "csasr")
    assert study.figures()["unfinished"] == ["greedy", "bigram", "little"]
    assert study.run("--only", "greedy", "--only", "bigram") == 0
    assert stages_run(caplog) == [4, 5, 6, 7, 8]
    assert "Not finished: little." in capsys.readouterr().out
    caplog.clear()
    assert study.run() == 0
    assert stages_run(caplog) == [1, 2, 3, 4, 5, 6, 7, 8]
    caplog.clear()
    assert study.run() == 0
    assert stages_run(caplog) == []


def test_the_tables_agree_with_each_runs_own_results(study, capsys):
    assert study.run() == 0
    arms = study.figures()["arms"]

    def own(arm, seed, method="1best"):
        results = study.work / "arms" / arm / f"seed-{seed}" / "exp" / "results.json"
        return json.loads(results.read_text())["test"][method]["mer"]

    base, greedy = (arms[name]["sets"]["test"]["measures"]["mer"] for name in ("base", "greedy"))
    assert base["seeds"] == pytest.approx([own("base", 0), own("base", 1)])
    expected = own("greedy", 0, "ctc-greedy-search") - sum(base["seeds"]) / 2
    assert greedy["difference"]["value"] == pytest.approx(expected)
    assert 0.003 <= arms["little"]["train_hours"] < arms["base"]["train_hours"]
    printed = capsys.readouterr().out
    assert printed == (study.work / "study.md").read_text()
    assert "MER against hours" in printed
    assert re.search(r"\| 0 dB +\| 5 dB +\|", printed)


def test_a_rerun_or_an_edit_in_one_arm_leaves_the_others_alone(study, capsys):
    assert study.run() == 0
    base, greedy = (study.work / "arms" / name / "seed-0" for name in ("base", "greedy"))
    before = fingerprint([base / "data", base / "exp"])
    with (greedy / "exp" / "results.json").open("a") as file:
        file.write("\n")
    assert study.run("--only", "greedy", "--set", "train.learning_rate=0.01") == 0
    assert "Not finished: base" in capsys.readouterr().out
    assert fingerprint([base / "data", base / "exp"]) == before
    assert study.run("--only", "greedy") == 0
    assert fingerprint(greedy / "exp" / "model") == fingerprint(base / "exp" / "model")


def test_mistakes_stop_it_before_any_work(study, capsys):
    assert study.run("--only", "bas") == 1
    assert "has no arm 'bas'" in capsys.readouterr().err
    assert study.run("--set", "lm.text=absent.txt") == 1
    assert "absent.txt: no such file" in capsys.readouterr().err
    with FileLock(study.work / ".lock"):
        assert study.run() == 1
        assert "Another study is using" in capsys.readouterr().err
        assert study.run("--tables") == 0
