import numpy as np
import pytest
import soundfile

from csasr.cli.main import main
from csasr.data.cuts import read_cuts, set_names


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for number in range(10):
        soundfile.write(f"{number}.wav", rng.uniform(-0.5, 0.5, 16000), 16000)
    rows = [f"{number}.wav\tहाँ ok\ts{number % 5}" for number in range(11)]
    (tmp_path / "calls.tsv").write_text("\n".join(["audio\ttext\tspeaker", *rows]), "utf-8")
    (tmp_path / "held.csv").write_text("audio,text\n0.wav,ok\n")


def test_a_table_becomes_three_sets_and_a_report(tmp_path, capsys):
    assert main(["prepare", "calls.tsv", "--out", "cuts"]) == 1  # One file is missing.
    sets = {name: read_cuts(tmp_path / "cuts", name) for name in ("train", "dev", "test")}
    assert sorted(cut.id for cuts in sets.values() for cut in cuts) == list("0123456789")
    assert {(cut.sampling_rate, cut.duration) for cut in sets["train"]} == {(8000, 1)}
    output = capsys.readouterr().out
    assert "Split by speaker" in output
    assert "Dropped 1, missing audio: 10" in output


def test_options_reach_the_preparation(tmp_path):
    options = ["--test", "held.csv", "--dev-fraction", "0"]
    (tmp_path / "10.wav").symlink_to("1.wav")
    assert main(["prepare", "calls.tsv", "--out", "cuts", *options]) == 0
    assert set_names(tmp_path / "cuts") == ["train", "test"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere: no such file or folder"),
        (["0.wav"], "0.wav: not a kind of corpus"),
        (["calls.tsv", "--dev-fraction", "5"], "--dev-fraction: Input should be less than"),
        (["calls.tsv", "--max-duration", "0.5"], "no usable utterance"),
    ],
)
def test_a_mistake_is_one_message_and_no_output(tmp_path, capsys, arguments, message):
    assert main(["prepare", *arguments, "--out", "cuts"]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "cuts").exists()
