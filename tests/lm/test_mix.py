import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.mix import fit_weights, mix


def models_over(words):
    texts = st.lists(st.lists(st.sampled_from(words), min_size=1, max_size=5), min_size=1)
    return st.builds(train_kneser_ney, texts, st.integers(1, 4))


@given(models_over("abc"), models_over("cde"), st.floats(0.01, 0.99))
def test_any_mixture_is_normalised(assert_normalised, first, second, weight):
    assert_normalised(mix([first, second], [weight, 1 - weight]))


def test_seen_ngrams_get_the_weighted_sum_of_kenlms_probabilities(make_text, as_kenlm):
    texts = [make_text(0, 40, "abcdef"), make_text(1, 40, "defghi")]
    models = [train_kneser_ney(texts[0], 3), train_kneser_ney(texts[1], 3)]
    parts, mixed = list(map(as_kenlm, models)), as_kenlm(mix(models, [1, 3]))
    for line in map(" ".join, texts[0] + texts[1]):
        first, second = ([10**s * (not oov) for s, _, oov in m.full_scores(line)] for m in parts)
        expected = [0.25 * p + 0.75 * q for p, q in zip(first, second, strict=True)]
        assert [10**s for s, _, _ in mixed.full_scores(line)] == pytest.approx(expected, rel=1e-4)


def test_a_weight_of_zero_leaves_the_other_model(make_text):
    kept, other = train_kneser_ney(make_text(0, 40, "abcdef"), 3), train_kneser_ney([["x"]], 2)
    mixed = mix([other, kept], [0, 2])
    assert mixed.words == kept.words
    for sentence in make_text(1, 20, "fedcbax"):
        assert mixed.score(sentence) == pytest.approx(kept.score(sentence), abs=1e-3)


def test_weights_follow_the_dev_text_whatever_the_vocabulary_sizes():
    small = train_kneser_ney([["a"]], 1)
    large = train_kneser_ney([[f"w{i}" for i in range(2000)]], 1)
    dev = [["a"] * 300 + [f"w{i}" for i in range(700)] + ["unknown"] * 500]
    assert fit_weights([small, large], dev) == pytest.approx([0.3, 0.7], abs=0.005)


def test_fitted_weights_beat_their_neighbours(make_text):
    models = [train_kneser_ney(make_text(0, 200, words), 2) for words in ("abcdef", "fedcba")]
    dev = make_text(1, 150, "abcdef") + make_text(2, 50, "fedcba")
    best = fit_weights(models, dev)[0]
    mixtures = [mix(models, [w, 1 - w]) for w in (best - 0.05, best, best + 0.05)]
    below, fitted, above = (sum(map(mixture.score, dev)) for mixture in mixtures)
    assert below < fitted > above


def test_a_model_that_the_dev_text_never_needs_keeps_some_weight():
    models = [train_kneser_ney([["a"]], 2), train_kneser_ney([["b"]], 2)]
    assert 0.01 < fit_weights(models, [["a"]] * 10)[1] < 0.1


@pytest.mark.parametrize("weights", [[1], [0, 0], [-1, 2], [float("nan"), 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(CsasrError, match="eight"):
        mix([train_kneser_ney([["a"]], 2)] * 2, weights)
