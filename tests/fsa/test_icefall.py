"""The lang folder, loaded and used in the steps that icefall's `Lexicon` and `decode.py` take."""

import numpy as np
import pytest

from csasr.graph.scales import Scales
from csasr.search.decoder import Decoder
from tests.graph.cases import LEXICON, SHIFT, TOKENS, WIDE, noise, say, small_graph

k2 = pytest.importorskip("k2")
torch = pytest.importorskip("torch")


@pytest.fixture
def lang(tmp_path):
    from csasr.fsa.icefall import write_lang_folder

    graph = small_graph()
    graph.save(tmp_path, lambda folder: write_lang_folder(graph, TOKENS, folder))
    return tmp_path / "icefall"


def best_path(lang, log_probs):
    hlg = k2.Fsa.from_dict(torch.load(lang / "HLG.pt", map_location="cpu"))
    assert hlg.properties & k2.fsa_properties.ARC_SORTED and not hlg.requires_grad
    hlg.lm_scores = hlg.scores.clone()
    segments = torch.tensor([[0, 0, len(log_probs)]], dtype=torch.int32)
    dense = k2.DenseFsaVec(torch.from_numpy(log_probs)[None], segments)
    lattice = k2.intersect_dense_pruned(hlg, dense, 100, 8, 30, 10_000)
    return k2.shortest_path(lattice, use_double_scores=True)


@pytest.mark.parametrize("seed", range(3))
def test_hlg_gives_our_words_and_scores(lang, seed):
    log_probs = noise(np.random.default_rng(seed), 30, TOKENS)
    path, words = best_path(lang, log_probs), k2.SymbolTable.from_file(lang / "words.txt")
    [lattice] = Decoder(small_graph(), TOKENS, WIDE, SHIFT).decode([log_probs], Scales(1, 0))
    labels = path.aux_labels.remove_values_leq(0).values.tolist()
    assert [words[label] for label in labels] == lattice.best_path(Scales(1, 0)).text.split()
    assert path.lm_scores.sum() == pytest.approx(lattice.best_scores(Scales(1, 0))["lm"], abs=1e-3)
    assert words["#0"] == len(LEXICON) + 1


def test_the_attribute_tokens_has_each_token_once(lang):
    path = best_path(lang, say("▁ma ▁ma in _ ▁do ▁do _ ▁do"))
    tokens = k2.SymbolTable.from_file(lang / "tokens.txt")
    assert [tokens[t] for t in path.tokens.tolist() if t > 0] == ["▁ma", "in", "▁do", "▁do"]


def test_the_inverted_lexicon_spells_a_transcript(lang):
    inverse = k2.arc_sort(k2.Fsa.from_dict(torch.load(lang / "L.pt")).invert())
    words = k2.SymbolTable.from_file(lang / "words.txt")
    spelled = k2.connect(k2.intersect(inverse, k2.linear_fsa([words["kal"], words["loan"]])))
    tokens = k2.top_sort(spelled).aux_labels.tolist()
    assert tokens == [*LEXICON["kal"][0], *LEXICON["loan"][0], -1]


def test_a_new_graph_leaves_no_stale_lang_folder(lang):
    small_graph().save(lang.parent)
    assert not lang.exists()
