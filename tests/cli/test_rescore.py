import json
import logging
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from csasr.cli.main import main
from csasr.graph.graph import Graph
from csasr.lattice.files import read_lattices, write_lattices
from csasr.lattice.lattice import Lattice
from csasr.lm.arpa import write_arpa
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.text.spelling import SpellingTable
from tests.graph.cases import TOKENS, small_graph
from tests.lattice.cases import sausage

PAGE = Path(__file__).parents[2] / "docs" / "rescoring.md"
LATTICES = {
    "a": sausage({"pay": 0}, {"lone": 0, "loan": (-1, 0.5)}),
    "b": sausage({"मेरा": 0}, {"car": 0, "घर": (-1, 0.5)}),
    "silent": sausage(),
}


@pytest.fixture
def rescore(tmp_path, monkeypatch, capsys, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    caplog.set_level(logging.INFO)
    write_lattices("lattices", LATTICES)
    Path("ref").write_text("a pay लोन\nb mera ghar\nsilent\n", "utf-8")

    def run(*arguments, source="lattices", status=0):
        assert main(["rescore", source, *map(str, arguments)]) == status
        out, err = capsys.readouterr()
        return out.splitlines() if status == 0 else (out, err + caplog.text)

    return run


def test_references_may_be_the_table_that_was_decoded(rescore, caplog):
    write_lattices("calls", {"call_1": LATTICES["a"], "b": LATTICES["b"]})
    Path("ref.csv").write_text("audio,text\nMay/call 1.wav,pay loan\nb.wav,mera ghar\n")
    lines = rescore("--ref", "ref.csv", "--method", "oracle", source="calls")
    assert lines == ["call_1 pay loan", "b मेरा घर"]
    assert "no lattice" not in caplog.text


def test_methods_and_formats(rescore):
    assert rescore() == rescore("--method", "mbr") == ["a pay lone", "b मेरा car", "silent"]
    assert rescore("--method", "nbest", "--id", "a") == ["a-1 pay lone", "a-2 pay loan"]
    assert rescore("--method", "confusion")[0] == "a [ pay 1.000 ] [ lone 0.622 loan 0.378 ]"
    assert rescore("--format", "ctm")[1] == "a 1 0.24 0.16 lone 0.62"
    second = json.loads(rescore("--method", "nbest", "--format", "json")[1])
    assert (second["rank"], second["total"], second["scores"]) == (2, -0.5, {"am": -1, "lm": 0.5})
    assert rescore("--method", "oracle", "--ref", "ref", "--no-tune")[1] == "b मेरा घर"
    assert len(rescore("--method", "nbest", "--beam", 0.1)) == 3
    assert len(rescore("--method", "nbest", "--density", 1)) == 3


def test_new_lattices_and_kaldis_keep_the_new_scores_and_scales(rescore):
    write_arpa(train_kneser_ney([["pay", "loan"], ["मेरा", "घर"]] * 20, 2), Path("lm.arpa"))
    outputs = "--out", "new", "--kaldi", "kaldi", "--picture", "a.dot"
    expected = rescore("--add-lm", "lm.arpa", "--weight", "ngram=0.5", *outputs)
    assert expected == ["a pay loan", "b मेरा घर", "silent"] == rescore("--lm", "lm.arpa")
    assert rescore(source="new") == rescore(source="kaldi") == expected
    assert dict(read_lattices("new"))["a"].scales.weight("ngram") == 0.5
    assert "loan" in Path("a.dot").read_text()


def test_tuned_scales_become_a_graphs_defaults(rescore, caplog):
    own = {n: sausage({"pay": 0, "do": (-1.2, 1)}) for n in "abcdefgh"}
    write_lattices(
        "own", {n: Lattice(**vars(x) | {"token_digest": TOKENS.digest}) for n, x in own.items()}
    )
    Path("ref").write_text("".join(f"{n} do\n" for n in own))
    small_graph().save(Path("graph"))
    assert (
        rescore("--ref", "ref", "--word-bonus", 2, "--save-scales", "graph", source="own")[0]
        == "a do"
    )
    assert "from 100.00 to 0.00" in caplog.text
    scales = Graph.load(Path("graph"), TOKENS).scales
    assert (scales.lm_scale > 1.2, scales.word_bonus) == (True, 2)
    assert "another model's" in rescore("--save-scales", "graph", status=1)[1]


def test_a_graph_does_not_take_the_scales_of_rescored_lattices_or_of_pieces(rescore):
    small_graph().save(Path("graph"))
    own = replace(LATTICES["a"], token_digest=TOKENS.digest)
    for lattice, message in (
        (own.with_score("idea", own.scores["lm"]), "for a rescorer"),
        (replace(own, of_pieces=True), "of pieces differ"),
    ):
        write_lattices("own", {"a": lattice})
        assert message in rescore("--save-scales", "graph", source="own", status=1)[1]
    assert Graph.load(Path("graph"), TOKENS).scales == small_graph().scales


def test_a_class_of_the_lm_is_filled_from_its_list(rescore):
    write_arpa(train_kneser_ney([["pay", "<product>"]] * 20, 2), Path("lm.arpa"))
    Path("products").write_text("loan\n")
    assert "no list for it" in rescore("--lm", "lm.arpa", status=1)[1]
    assert rescore("--lm", "lm.arpa", "--class", "product=products")[0] == "a pay loan"


def test_romanised_members_are_spelled_as_the_model_spells_them(rescore, monkeypatch):
    model = SimpleNamespace(spelling=SpellingTable("devanagari"), tokens=TOKENS)
    monkeypatch.setattr("csasr.cli.rescore.open_model", {"model": model}.get)
    write_arpa(train_kneser_ney([["<thing>"]] * 20, 2), Path("lm.arpa"))
    Path("things").write_text("mera ghar\n")
    options = "--id", "b", "--lm", "lm.arpa", "--class", "thing=things"
    assert rescore(*options) == ["b मेरा car"]
    assert rescore(*options, "--model", "model") == ["b मेरा घर"]


def test_empty_references_do_not_pass_for_tuning(rescore):
    Path("ref").write_text("\n")
    assert "no references" in rescore("--ref", "ref", "--save-scales", "tuned.json", status=1)[1]
    assert not Path("tuned.json").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [("return dict(enumerate(batch))", "Return a list"), ("raise SystemExit", "idea.py:2")],
)
def test_a_function_that_gives_no_scores_is_an_error(rescore, body, message):
    Path("idea.py").write_text(f"def idea(batch):\n    {body}\n")
    assert message in rescore("--function", "idea.py:idea", status=1)[1]


def test_a_broken_kaldi_lattice_is_named_and_the_rest_are_done(rescore):
    Path("lat.txt").write_text("a\n0 1 pay 1,x,\n1\n\nb\n0 1 loan\n1\n")
    out, err = rescore(source="lat.txt", status=1)
    assert out == "b loan\n"
    assert "lat.txt:2: lattice 'a'" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method oracle", "needs the references"),
        ("--method nbest --format ctm", "CTM can't"),
        ("--method nbest --nbest 0", "from 1 to"),
        ("--weight typo=1", "scores are: am, lm"),
        ("--lm-scale nan", "must be within"),
        ("--id nobody", "no lattice 'nobody'"),
        ("--scales ref", "not JSON"),
        ("--lm absent", "cannot be read"),
        ("--out .", "would be lost"),
        ("--save-scales ref", "would be lost"),
    ],
)
def test_a_mistake_gets_one_message(rescore, arguments, message):
    assert message in rescore(*arguments.split(), status=1)[1]


def test_the_page_about_a_new_idea_runs(rescore, tmp_path):
    for name in "dev", "test":
        write_lattices(f"work/demo/exp/decode/{name}/1best.lattices", LATTICES)
        refs = Path(f"work/demo/data/corpus/{name}.jsonl")
        refs.parent.mkdir(parents=True, exist_ok=True)
        texts = {"a": "pay lone", "b": "mera ghar", "silent": ""}
        refs.write_text("".join(json.dumps({"id": i, "text": t}) + "\n" for i, t in texts.items()))
    idea, shell, python, *_ = re.findall(r"```\w+\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    assert sum(map(bool, (idea + shell + python).splitlines())) <= 20
    Path("idea.py").write_text(idea)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", shell], check=True, env={**os.environ, "PATH": path})
    assert Path("test.txt").read_text("utf-8") == "a pay lone\nb मेरा घर\nsilent\n"
    light = "import sys; assert not {'torch', 'k2'} & sys.modules.keys()"
    done = subprocess.run([sys.executable, "-c", python + light], capture_output=True, check=True)
    assert re.search(rb"steadiness weight \d.* 0\.0$", done.stdout.strip())
