import tracemalloc

import pytest

from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.ngram import NEVER, UNK
from csasr.lm.perplexity import perplexity

TRAIN = [["mera", "card", "kho", "gaya"], ["card", "block", "karo"]]


def test_equals_kenlm(as_kenlm):
    model = train_kneser_ney(TRAIN, 3)
    words = ["mera", "card", "block", "hua", "loan"]
    result = perplexity(model, [list(zip(words, ["hi", "en", "en", "hi", "en"], strict=True))])
    theirs = as_kenlm(model)
    mera, card, block, _, _, end = (score for score, _, _ in theirs.full_scores(" ".join(words)))
    assert (result.words, result.oovs, result.switches, result.switch_oovs) == (5, 2, 3, 2)
    assert result.perplexity == pytest.approx(10 ** (-(mera + card + block + end) / 4), rel=1e-5)
    assert result.perplexity_with_oovs == pytest.approx(theirs.perplexity(" ".join(words)), 1e-5)
    assert result.switch_perplexity == pytest.approx(10**-card, rel=1e-5)


def test_no_switch_lies_between_sentences():
    result = perplexity(train_kneser_ney(TRAIN, 2), [[("mera", "hi")], [], [("card", "en")]])
    assert (result.sentences, result.switches, result.switch_perplexity) == (2, 0, None)


def test_a_closed_vocabulary_gives_no_perplexity_with_oovs():
    model = train_kneser_ney(TRAIN, 2)
    model.log_prob[1 + UNK] = NEVER
    result = perplexity(model, [[("card", "en"), ("loan", "en")]])
    assert result.perplexity_with_oovs is None
    assert result.perplexity < 10


def test_a_long_text_gives_the_same_figures_in_flat_memory():
    model, peaks = train_kneser_ney(TRAIN, 2), []
    pair = [[("mera", "hi"), ("card", "en"), ("hua", "hi")], [("block", "en")]]
    once = perplexity(model, pair)
    for copies in 2_500, 25_000:
        tracemalloc.start()
        result = perplexity(model, (list(own) for _ in range(copies) for own in pair))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (result.words, result.oovs, result.switch_oovs) == (4 * copies, copies, copies)
        assert result.perplexity == pytest.approx(once.perplexity)
        assert result.switch_perplexity == pytest.approx(once.switch_perplexity)
    assert peaks[1] < 1.5 * peaks[0]
