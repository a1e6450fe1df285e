import pytest

from csasr.errors import CsasrError
from csasr.lattice.nbest import nbest
from csasr.rescoring.causal_lm import causal_lm_rescorer
from csasr.rescoring.turns import rescore
from tests.lattice.cases import sausage

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

MODEL = "distilbert/distilgpt2"


def test_it_gives_the_models_own_likelihood_and_mends_a_homophone(monkeypatch):
    try:
        rescorer = causal_lm_rescorer(MODEL)
    except CsasrError as error:
        pytest.skip(str(error))
    lattices = {
        "call-1": sausage({"hello": 0}),
        "call-2": sausage({"a": 0}, {"bank": 0}, {"lone": 0, "loan": -1, "lo an ish": -1}),
    }
    lattice = dict(rescore(lattices, rescorer))["call-2"]
    assert lattice.best_path().text == "a bank loan"

    tokenizer, network = rescorer.function._parts
    for hypothesis in nbest(lattice):
        ids = torch.tensor([tokenizer.encode(f"<|endoftext|>hello\n{hypothesis.text}\n")])
        labels = ids.clone()
        labels[0, :3] = -100
        expected = -network(ids, labels=labels).loss.item() * (ids.shape[1] - 3)
        assert hypothesis.scores["causal_lm"] == pytest.approx(expected, abs=1e-2)

    again = causal_lm_rescorer(MODEL)
    assert dict(rescore(lattices, again))["call-2"].best_scores() == lattice.best_scores()
    assert "_parts" not in vars(again.function)

    monkeypatch.setattr("csasr.rescoring.causal_lm._TOKENS_AT_ONCE", 8)
    [(_, long)] = rescore({"long": sausage(*[{"yes": 0}] * 20)}, rescorer)
    assert -100 < long.best_scores()["causal_lm"] < -10


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(CsasrError, match=r"has no config\.json"):
        list(rescore({"u": sausage()}, causal_lm_rescorer(str(tmp_path))))
