import json
import subprocess
import sys
from pathlib import Path

import kenlm
import pytest

from csasr.cli.main import main
from csasr.lm.arpa import read_arpa
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import spoken_words

BANK = "मेरा card खो गया\nमेरा card block करो\nनया card भेजो\n"
TRAVEL = "मेरी train late है\nticket cancel करो\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in [("bank", BANK), ("travel", TRAVEL)]:
        Path(f"{name}.txt").write_text(text, encoding="utf-8")
        assert lm(f"train {name}.txt --out {name}.arpa") == 0


def lm(arguments):
    return main(["lm", *arguments.split()])


@pytest.mark.parametrize("option", ["", "--verbatim"])
def test_perplexity_equals_kenlms(capsys, option):
    Path("dev.txt").write_text("मेरा ticket block करो\n", encoding="utf-8")
    assert lm(f"perplexity bank.arpa dev.txt --json {option}") == 0
    result = json.loads(capsys.readouterr().out)
    expected = kenlm.Model("bank.arpa").perplexity("मेरा ticket block करो")
    assert result["perplexity_with_oovs"] == pytest.approx(expected, rel=1e-4)
    assert [result[key] for key in ("words", "oovs", "switches", "switch_oovs")] == [4, 1, 2, 1]
    assert lm(f"perplexity bank.arpa dev.txt {option}") == 0
    assert f"{result['switch_perplexity']:.2f}" in capsys.readouterr().out


def test_mix_on_dev_text_then_prune(capsys):
    assert lm("mix bank.arpa travel.arpa --dev bank.txt --out mixed.arpa.gz") == 0
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert [name for _, name in rows] == ["bank.arpa", "travel.arpa"]
    assert float(rows[0][0]) > 0.8
    assert lm("prune mixed.arpa.gz --max-ngrams 25 --out small.arpa") == 0
    small = read_arpa(Path("small.arpa"))
    assert sum(small.counts) == 25
    assert set((BANK + TRAVEL).split()) < set(small.words)
    assert lm("prune small.arpa --threshold 10 --out small.arpa") == 0
    assert read_arpa(Path("small.arpa")).order == 1


def test_given_weights_are_scaled(capsys):
    assert lm("mix bank.arpa travel.arpa --weights 3 1 --out mixed.arpa") == 0
    assert capsys.readouterr().out == "0.7500\tbank.arpa\n0.2500\ttravel.arpa\n"


@pytest.mark.parametrize("option", ["--model model", "--spelling model/spelling.tsv"])
def test_romanised_text_is_brought_to_the_models_script(option):
    table = SpellingTable.learn(map(spoken_words, BANK.splitlines()), "devanagari")
    Path("model").mkdir()
    table.write(Path("model/spelling.tsv"))
    Path("typed.txt").write_text("Mera card kho gaya hai!\n")
    assert lm(f"train typed.txt --out typed.arpa {option}") == 0
    assert read_arpa(Path("typed.arpa")).words[3:] == ("मेरा", "card", "खो", "गया", "है")


def test_order_and_vocabulary():
    Path("more.txt").write_text("Cheque\t3\nloan\n")
    assert lm("train bank.txt --order 4 --vocabulary more.txt --out lm.arpa") == 0
    model = kenlm.Model("lm.arpa")
    assert model.order == 4
    assert 10 ** (model.score("cheque") - model.score("loan")) == pytest.approx(3, rel=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.txt --out bank.arpa", "absent.txt: cannot be read"),
        ("train travel.arpa --out bank.arpa", "travel.arpa is an ARPA model"),
        ("train bank.txt --out travel.txt", "travel.txt exists and is not an ARPA model"),
        ("train bank.txt --order 0 --out bank.arpa", "order must be 1 or more"),
        ("train bank.txt --model . --out bank.arpa", "has no spelling.tsv"),
        ("mix bank.arpa travel.arpa --weights 1 --out bank.arpa", "each of the 2 models"),
        ("perplexity bank.txt bank.arpa", "bank.txt:1: not an ARPA file"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(capsys, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert lm(arguments) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_training_imports_nothing_slow(request):
    command = [sys.executable, "-X", "importtime", "-m", "csasr", "lm", "train"]
    command += [Path("bank.txt").resolve(), "--out", Path("lm.arpa").resolve()]
    done = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert "numpy" in imported
    assert imported.isdisjoint({"torch", "k2", "lhotse", "numba"})
