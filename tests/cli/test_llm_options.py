"""`--llm` and `csasr.rescore`, with a small rescorer that listens in the LLM's place."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import csasr
from csasr.cli.main import main
from tests.listener import AS_THE_LLM, Listener
from tests.rescoring.test_shortlist import names
from tests.tiny_recipe import say, write_speech

SAID = {"short": "जल्दी चाहिए", "long": "मेरा loan branch चाहिए", "other": "जल्दी खाता चाहिए"}
LLM = "--llm", ".", "--audio", "calls.csv", "--hotwords", "names"


@pytest.fixture(scope="module")
def folder(tiny_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    for id, text in SAID.items():
        write_speech(folder / f"{id}.wav", text)
    (folder / "calls.csv").write_text("id,audio\n" + "".join(f"{id},{id}.wav\n" for id in SAID))
    (folder / "ref").write_text("".join(f"{id} {text}\n" for id, text in SAID.items()), "utf-8")
    (folder / "names").write_text("Zolvo\n")
    decode = "decode", folder / "calls.csv", "--lattices", folder / "lattices", "--engine=own"
    assert main([*map(str, decode), f"--model={tiny_run.model}", f"--graph={tiny_run.graph}"]) == 0
    return folder


@pytest.fixture
def run(folder, tiny_run, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    for name, module in AS_THE_LLM.items():
        monkeypatch.setitem(sys.modules, name, module)
    Path("begun").unlink(missing_ok=True)

    def run(*arguments, status=0):
        assert main([*map(str, arguments), f"--model={tiny_run.model}"]) == status
        out, err = capsys.readouterr()
        return err if status else out

    return run


def changed(printed):
    return sorted(line.split()[0] for line in printed.splitlines() if "Zolvo" in line)


def test_transcribe(run):
    assert run("transcribe", "long.wav", "--hotwords=names").strip() == SAID["long"]
    assert "Zolvo" in run("transcribe", "long.wav", "--hotwords=names", "--llm=.")
    assert "--llm DIR" in run("transcribe", "long.wav", "--llm-generate", status=1)


def test_tuning_and_saved_scales_leave_alone_what_was_passed_over(run, tmp_path):
    file, first = tmp_path / "scales.json", dict(csasr.read_lattices("lattices"))
    assert changed(run("rescore", "lattices", *LLM, "--out", tmp_path / "a")) == ["long", "other"]
    assert not changed(run("rescore", "lattices", *LLM, "--ref=ref", "--save-scales", file))
    tuned = csasr.Scales.from_json(json.loads(file.read_text()))
    assert tuned.weights["llm"] < 0.5
    assert not changed(run("rescore", "lattices", *LLM, "--scales", file, "--out", tmp_path / "b"))
    scales = {id: lattice.scales for id, lattice in csasr.read_lattices(tmp_path / "b")}
    assert scales == {"short": first["short"].scales, "long": tuned, "other": tuned}
    # Saved lattices keep the scores, so their weights can be tried without the LLM.
    assert not changed(run("rescore", tmp_path / "a", "--ref=ref"))
    assert not changed(run("rescore", tmp_path / "a", "--weight=llm=0"))
    assert "Add --llm" in run("rescore", "lattices", "--scales", file, status=1)
    none = "--id=short", "--ref=ref", "--save-scales", file
    assert "scored no lattice" in run("rescore", "lattices", *LLM, *none, status=1)


@pytest.mark.parametrize(
    ("id", "changes", "complaint"),
    [
        ("lost", {}, "no usable audio for 1 lattices: 'lost'"),
        ("other", {"num_frames": 500}, "The audio of 'other' lasts"),
        ("other", {"token_digest": "0" * 16}, "made by another model"),
    ],
)
def test_the_last_lattice_is_checked_before_the_first_is_heard(
    run, tmp_path, id, changes, complaint
):
    lattices = dict(csasr.read_lattices("lattices"))
    good = {"long": lattices["long"]}
    wrong = replace(lattices["other"], **changes)
    same_model = {"long": replace(lattices["long"], token_digest=wrong.token_digest)}
    csasr.write_lattices(tmp_path / "bad", good | same_model | {id: wrong})
    assert complaint in run("rescore", tmp_path / "bad", *LLM, status=1)
    assert not Path("begun").exists()


def test_options_that_need_each_other(run):
    assert "Add --audio" in run("rescore", "lattices", "--llm=.", status=1)
    for option in "--audio=calls.csv", "--hotwords=names", "--llm-generate":
        assert "Add --llm" in run("rescore", "lattices", option, status=1)


def test_python_takes_files_or_samples_and_picks_from_a_long_list(folder, tiny_run):
    lattices, listener = dict(csasr.read_lattices(folder / "lattices")), Listener()
    audio = {id: folder / f"{id}.wav" for id in SAID} | {"long": say(SAID["long"])[0]}
    given = {"audio": audio, "hotwords": [*names(200), "Khaataa"], "model": tiny_run.model}
    assert "llm" in dict(csasr.rescore(lattices, listener, **given))["long"].scores
    turn = next(turn for turn in listener.turns if turn.id == "other")
    samples = soundfile.read(audio["other"])[0][: len(turn.samples)]
    assert np.allclose(turn.samples[: len(samples)], samples - samples.mean(), atol=1e-6)
    assert (turn.hotwords[0], len(turn.hotwords)) == ("Khaataa", 3)


def test_python_says_what_is_wrong_with_the_audio(folder):
    lattices = {"long": dict(csasr.read_lattices(folder / "lattices"))["long"]}
    samples = say(SAID["long"])[0]
    for complaint, audio in {
        "in `audio`": None,
        "no audio for the lattice 'long'": {},
        "lasts 0.00 s": {"long": samples[:0]},
        "32768": {"long": samples.astype(np.int16)},
        "channels of 'long' differ": {"long": np.stack([samples, samples[::-1]])},
    }.items():
        with pytest.raises(csasr.CsasrError, match=complaint):
            next(csasr.rescore(lattices, Listener(), audio=audio))
