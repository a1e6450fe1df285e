"""`csasr segment` and `csasr label`, on calls in the tiny model's words."""

from random import Random

import numpy as np
import pytest
import soundfile

from csasr.cli.main import main
from csasr.data.config import PrepareConfig
from csasr.data.cuts import read_cuts
from csasr.data.prepare import prepare
from csasr.labelling import aligning
from csasr.recognizer.recognizer import Recognizer
from tests.tiny_recipe import WORDS, json_lines, say

TURN = 4  # Seconds, of which the speech takes the first half or so.
LINES = [" ".join(Random(number).sample(list(WORDS), 4)) for number in range(40)]


def record(path, lines, channels=1):
    audio = np.zeros((len(lines) * TURN * 8000, channels), np.float32)
    for number, line in enumerate(lines):
        samples = say(line)[0]
        audio[number * TURN * 8000 :][: len(samples), number % channels] = samples
    soundfile.write(path, audio, 8000)
    return path


@pytest.fixture
def run(tiny_run, tmp_path):
    def run(*arguments, status=0):
        options = ["--model", tiny_run.model, "--out", tmp_path / "out"]
        assert main(list(map(str, [*arguments, *options]))) == status
        tables = (tmp_path / "out" / name for name in ("train.jsonl", "flagged.jsonl"))
        return [json_lines(table.read_text(encoding="utf-8")) for table in tables]

    return run


def turns(rows):
    """Return each row's text by the turn that its middle lies in."""
    return {int((row["start"] + row["end"]) / 2 // TURN): row["text"] for row in rows}


def test_a_loose_transcript_gives_its_good_lines_and_flags_the_rest(run, tmp_path):
    call = record(tmp_path / "call.wav", LINES[:10])
    written = [*LINES[:2], LINES[2].replace("मेरा", "उसका").replace("खाता", "पैसा"), *LINES[3:5]]
    written += ["यह बात किसी ने नहीं कही", LINES[5], *LINES[7:10]]
    call.with_suffix(".txt").write_text("\n".join(f"Agent: {line}." for line in written))
    kept, flagged = run("segment", call)
    assert turns(kept) == {number: LINES[number] for number in (0, 1, 3, 4, 5, 7, 8, 9)}
    assert {row["speaker"] for row in kept} == {"Agent"}
    for row in kept:
        first = TURN * round(row["start"] / TURN)
        assert row["start"] <= first + 0.15
        assert row["end"] >= first + len(say(row["text"])[0]) / 8000 - 0.2
    assert {2, 6} <= turns(row for row in flagged if row["end"] > row["start"]).keys()
    assert (written[5], "text not found") in [(row["text"], row["problem"]) for row in flagged]


def test_one_transcript_is_shared_out_between_two_channels(run, tmp_path):
    said = ["मेरा loan चाहिए", "branch खाता जल्दी", "loan खाता चाहिए", "मेरा branch loan"]
    record(tmp_path / "call.wav", said, channels=2)
    (tmp_path / "t.csv").write_text(f"audio,text\ncall.wav,{' '.join(said)}\ngone.wav,loan")
    kept, _ = run("segment", tmp_path / "t.csv", status=1)
    found = {(row["channel"], row["text"]) for row in kept}
    assert found <= {(n % 2, said[n]) for n in range(4)}
    assert len(found) >= 3  # The tiny model may doubt one.


def test_a_passage_is_fitted_only_to_the_words_near_it(run, tmp_path, monkeypatch):
    sizes, fit = [], aligning.fit
    monkeypatch.setattr(
        aligning, "fit", lambda *own: sizes.append(len(own[3].spellings)) or fit(*own)
    )
    call = record(tmp_path / "call.wav", LINES)
    call.with_suffix(".txt").write_text("\n".join(LINES))
    assert turns(run("segment", call)[0]) == dict(enumerate(LINES))
    assert max(sizes) < 50


def test_labels_are_judged_again_without_listening_again(run, tiny_run, tmp_path, monkeypatch):
    call = record(tmp_path / "call.wav", LINES[:4])
    kept, _ = run("label", call, "--min-confidence", 0)
    assert list(turns(kept)) == [0, 1, 2, 3]
    assert " ".join(turns(kept).values()) == Recognizer.load(tiny_run.model).transcribe(call).text
    monkeypatch.delattr(Recognizer, "passages")
    bar = max(row["score"] for row in kept)
    sure, doubtful = run("label", call, "--min-confidence", bar)
    assert {row["score"] for row in sure} == {bar}
    assert all(row["score"] < bar for row in doubtful)
    again = sorted(sure + doubtful, key=lambda row: row["start"])
    assert " ".join(row["text"] for row in again) == " ".join(turns(kept).values())


def test_labels_join_train_but_not_those_of_held_out_calls(run, tmp_path):
    calls = [record(tmp_path / f"{name}.wav", LINES[:2]) for name in ("a", "b", "new")]
    kept, _ = run("label", *calls[1:], "--min-confidence", 0)
    sources = {"train-labelled": tmp_path / "out/train.jsonl"}
    for name, call in ("train", "a"), ("test", "b"):
        sources[name] = tmp_path / f"{name}.csv"
        sources[name].write_text(f"audio,text\n{call}.wav,loan")
    report = prepare(sources, tmp_path / "cuts", PrepareConfig(dev_fraction=0))
    texts = [cut.supervisions[0].text for cut in read_cuts(tmp_path / "cuts", "train")]
    labels = [row["text"] for row in kept if row["audio"].endswith("new.wav")]
    assert (texts, list(report.sets)) == (["loan", *labels], ["train", "test"])
    assert [problem.cause for problem in report.dropped] == 2 * ["call is held out"]
    alone = prepare({"train": sources["train-labelled"]}, tmp_path / "cuts", PrepareConfig())
    assert any("test is model-labelled" in warning for warning in alone.warnings)
