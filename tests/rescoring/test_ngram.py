import shutil
import subprocess

import kenlm
import numpy as np
import pytest

from csasr.errors import CsasrError
from csasr.lattice.rescore import rescore_with_ngram
from csasr.lm.arpa import write_arpa
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.rescoring.ngram import NgramRescorer, split_by_kenlm
from csasr.rescoring.turns import rescore
from tests.lattice.cases import WORDS, best_totals, random_lattice, sausage

LATTICES = {str(seed): random_lattice(seed) for seed in range(20)}
LM = train_kneser_ney(np.random.default_rng(0).choice(WORDS[2:], (60, 4)).tolist(), 4)


@pytest.fixture
def arpa(tmp_path):
    write_arpa(LM, tmp_path / "lm.arpa")
    return tmp_path / "lm.arpa"


def assert_scores_as_our_model(rescorer):
    for id, lattice in rescore(LATTICES, rescorer):
        expected = best_totals(rescore_with_ngram(LATTICES[id], LM))
        assert best_totals(lattice) == pytest.approx(expected, abs=1e-3)


def test_kenlm_and_our_own_code_agree_on_every_path(arpa, monkeypatch):
    assert_scores_as_our_model(NgramRescorer(arpa))
    monkeypatch.setattr("csasr.rescoring.ngram.is_lm", lambda path: False)
    assert_scores_as_our_model(NgramRescorer(arpa))
    assert split_by_kenlm(kenlm.Model(str(arpa)), LATTICES["0"], max_arcs=3) is None


@pytest.mark.skipif(not shutil.which("build_binary"), reason="no build_binary of KenLM on PATH")
@pytest.mark.parametrize("kind", ["probing", "trie"])
def test_a_kenlm_binary(arpa, kind):
    subprocess.run(["build_binary", kind, arpa, arpa.with_suffix(".bin")], check=True)
    assert_scores_as_our_model(NgramRescorer(arpa.with_suffix(".bin")))


@pytest.mark.parametrize("contents", [b"pay my loan\n", b"\xff\xfe\x00", b""])
def test_another_file_is_refused(tmp_path, contents):
    (tmp_path / "lm").write_bytes(contents)
    with pytest.raises(CsasrError, match="neither an ARPA file nor"):
        NgramRescorer(tmp_path / "lm")


@pytest.mark.parametrize("is_ours", [True, False])
@pytest.mark.parametrize(("word", "warnings"), [("loan", 0), ("LOAN", 1)])
def test_other_spellings_get_one_warning(arpa, monkeypatch, caplog, is_ours, word, warnings):
    monkeypatch.setattr("csasr.rescoring.ngram.is_lm", lambda path: is_ours)
    lattices = {str(n): sausage({"मेरा": 0}, {word: 0}) for n in range(100)}
    list(rescore(lattices, NgramRescorer(arpa)))
    assert caplog.text.count("lacks 32 of the first 64 words, such as LOAN") == warnings
    assert len(caplog.records) == warnings
