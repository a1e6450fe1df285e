import shutil
from pathlib import Path

import pytest

from csasr.cli.main import main
from csasr.data.cuts import read_cuts
from csasr.recipe import estimate as estimating
from csasr.recipe.config_file import load_config
from csasr.recipe.runner import run_recipe
from csasr.recipe.work_dir import WorkDir

CALLS = Path(__file__).parents[2] / "egs" / "hinglish_8k" / "conf" / "calls.yaml"


@pytest.fixture(autouse=True)
def short_trial(monkeypatch):
    monkeypatch.setattr(estimating, "_PLACES", 3)
    monkeypatch.setattr(estimating, "_MAX_UPDATES", 2)


def test_a_sample_foretells_the_audio_and_the_disk(tiny_run, tmp_path):
    config, work, done = load_config(tiny_run.config), WorkDir(tmp_path), WorkDir(tiny_run.work)
    run_recipe(config, work, 0, 0)
    estimate = estimating.estimate(config, work)
    seconds = sum(cut.duration for name in done.digests() for cut in read_cuts(done.cuts, name))
    size = sum(path.stat().st_size for path in done.cuts.rglob("*"))
    assert estimate.utterances == 240
    assert estimate.audio_seconds == pytest.approx(seconds, rel=0.15)
    assert estimate.cuts_size == pytest.approx(size, rel=0.2)
    assert not list(tmp_path.glob(".estimate*"))


def test_the_calls_config_stops_before_it_fills_the_disk(tiny_run, tmp_path, monkeypatch, capsys):
    usage = shutil.disk_usage(tmp_path)._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    small = "model={dim: 16, blocks: 1, feed_forward: 16, lid_blocks: [1]}"
    settings = [f"corpus.source={tiny_run.folder}/corpus/calls.csv", small, "train.batch_seconds=9"]
    options = [part for setting in settings for part in ("--set", setting)]
    assert main(["run", str(CALLS), "--work-dir", str(tmp_path), *options]) == 1
    assert "too little room" in capsys.readouterr().err
    assert not WorkDir(tmp_path).cuts.exists()
