import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.prune import prune, prune_to_size


@given(st.integers(0, 100), st.integers(1, 4), st.sampled_from([1e-5, 1e-3, 1e-2, 10]))
def test_pruned_models_are_normalised_and_load_in_kenlm(
    make_text, assert_normalised, as_kenlm, seed, order, threshold
):
    model = train_kneser_ney(make_text(seed, 40, "abcde"), order)
    pruned = prune(model, threshold)
    assert pruned.words == model.words
    assert_normalised(pruned)
    expected = as_kenlm(pruned).score("a b c a e") * math.log(10)
    assert pruned.score("abcae") == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("threshold", [1e-4, 1e-3, 5e-3])
def test_drops_the_bigrams_that_brute_force_finds_cheap(make_text, threshold):
    model = train_kneser_ney(make_text(0, 80, "abcdefgh"), 2)
    unigram = np.exp(model.log_prob[model.tree.levels[0]].astype(float))
    bigrams = model.tree.ngrams(model.tree.levels[1], 2)
    expected = []
    for context, word in bigrams.tolist():
        all_words = np.arange(len(unigram), dtype=np.int32)
        before = np.exp(model.advance(np.full_like(all_words, 1 + context), all_words)[0])
        stays = np.isin(all_words, bigrams[bigrams[:, 0] == context, 1]) & (all_words != word)
        after = np.where(stays, before, unigram * before[~stays].sum() / unigram[~stays].sum())
        context_prob = unigram[model.ids["</s>"] if model.words[context] == "<s>" else context]
        if math.expm1(context_prob * (before * np.log(before / after)).sum()) >= threshold:
            expected.append([context, word])
    tree = prune(model, threshold).tree
    assert 0 < len(expected) < len(bigrams)
    assert tree.ngrams(tree.levels[1], 2).tolist() == expected


def test_a_threshold_of_zero_keeps_all(make_text):
    model = train_kneser_ney(make_text(0, 40, "abcde"), 3)
    assert prune(model, 0).counts == model.counts


def test_sizes_are_met_and_larger_models_fit_better(make_text, assert_normalised):
    text = make_text(0, 200, "abcdef")
    model = train_kneser_ney(text, 4)
    sizes = [9, 30, 100, 300]
    pruned = [prune_to_size(model, size) for size in sizes]
    assert [sum(small.counts) for small in pruned] == sizes
    fits = [small.score_stream(small.encode_sentences(text)).sum() for small in pruned]
    assert fits == sorted(fits)
    for small in pruned:
        assert_normalised(small)


def test_refusals():
    model = train_kneser_ney([["a", "b"]], 2)
    with pytest.raises(CsasrError, match="at least 5"):
        prune_to_size(model, 4)
    with pytest.raises(CsasrError, match="0 or more"):
        prune(model, -1)
