import math
import shutil
import subprocess
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.lm.arpa import read_arpa
from csasr.lm.kneser_ney import train_kneser_ney

WORDS = [f"w{i}" for i in range(400)]
texts = st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=6), min_size=1, max_size=25)


def textbook_model(sentences, order):
    """Return p(word | history) by the recursion of Heafield et al. (2013), section 3."""
    raw = Counter(
        tuple(padded[i : i + n])
        for padded in (["<s>", *sentence, "</s>"] for sentence in sentences)
        for n in range(1, order + 1)
        for i in range(len(padded) - n + 1)
    )
    del raw["<s>",]
    left = Counter(ngram[1:] for ngram in raw)
    following, times = defaultdict(dict), Counter()
    for ngram, count in raw.items():
        adjusted = count if len(ngram) == order or ngram[0] == "<s>" else left[ngram]
        following[ngram[:-1]][ngram[-1]] = adjusted
        times[len(ngram), adjusted] += 1

    def discount(n, count):
        k, y = min(count, 3), times[n, 1] / (times[n, 1] + 2 * times[n, 2])
        return k and k - (k + 1) * y * times[n, k + 1] / times[n, k]

    def prob(history, word):
        lower = prob(history[1:], word) if history else 1 / (len(following[()]) + 1)
        if not (counts := following[history]):
            return lower
        n, count = len(history) + 1, counts.get(word, 0)
        freed = sum(discount(n, other) for other in counts.values())
        return (count - discount(n, count) + freed * lower) / sum(counts.values())

    return prob


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_equals_the_textbook_recursion(make_text, order):
    train = make_text(0, 600, WORDS)
    model, prob = train_kneser_ney(train, order), textbook_model(train, order)
    for sentence in make_text(1, 30, WORDS):
        padded = ("<s>", *sentence, "</s>")
        probs = [prob(padded[max(0, i - order + 1) : i], w) for i, w in enumerate(padded) if i]
        assert model.score(sentence) == pytest.approx(np.log(probs).sum(), abs=1e-4)


@pytest.mark.skipif(not shutil.which("lmplz"), reason="KenLM's lmplz is not on the PATH")
@pytest.mark.parametrize("order", [2, 3, 5])
def test_equals_lmplz(make_text, tmp_path, order):
    train = make_text(0, 3000, WORDS)
    text = "".join(" ".join(sentence) + "\n" for sentence in train).encode()
    command = ["lmplz", "-o", str(order), "-S", "50M", "--discount_fallback", "--arpa", "lm.arpa"]
    subprocess.run(command, input=text, cwd=tmp_path, check=True, capture_output=True)
    ours, theirs = train_kneser_ney(train, order), read_arpa(tmp_path / "lm.arpa")
    assert ours.counts == theirs.counts
    for sentence in make_text(1, 50, WORDS):
        assert ours.score(sentence) == pytest.approx(theirs.score(sentence), rel=2e-3)


@given(texts, st.integers(1, 5), st.sampled_from([1, 2, 1000]))
def test_any_small_text_gives_a_normalised_model(assert_normalised, sentences, order, repeats):
    assert_normalised(train_kneser_ney(sentences * repeats, order, ["e"]))


def test_one_repeated_line_leaves_room_for_other_sentences(as_kenlm):
    model = as_kenlm(train_kneser_ney([["card", "band", "karo"]] * 500, 3))
    assert 10 ** model.score("card band karo") > 0.99
    assert model.score("karo card") > -10


def test_hand_worked_unigrams():
    # Counts a: 3, b: 1, </s>: 1 lose 1.5, 0.5 and 0.5, which the three and <unk> share.
    model = train_kneser_ney([["a", "a", "a", "b"]], 1)
    assert model.words == ("<unk>", "<s>", "</s>", "a", "b")
    assert np.exp(model.log_prob[1:]) == pytest.approx([0.125, 0, 0.225, 0.425, 0.225], abs=1e-6)


def test_sentence_markers_and_empty_sentences_change_nothing():
    clean = train_kneser_ney([["a", "b"], ["b"]], 3)
    marked = train_kneser_ney([["<s>", "a", "<s>", "b", "</s>"], [], ["</s>"], ["b"]], 3)
    assert marked.words == clean.words
    assert marked.log_prob.tolist() == clean.log_prob.tolist()


def test_order_stops_at_the_longest_sentence():
    assert train_kneser_ney([["haan"]], 1000).counts == [4, 2, 1]


def test_weights_divide_the_share_of_unseen_words(assert_normalised):
    flat = train_kneser_ney([["a", "b"]], 2, ["a", "x", "y"])
    weighted = train_kneser_ney([["a", "b"]], 2, {"a": 50, "x": 3, "y": 1})
    assert flat.score(["x"]) == pytest.approx(flat.score(["y"]))
    assert weighted.score(["x"]) - weighted.score(["y"]) == pytest.approx(math.log(3))
    assert weighted.score(["a", "b"]) == pytest.approx(flat.score(["a", "b"]))
    assert_normalised(weighted)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(([[]], 3), "no words"), (([["a"]], 0), "order"), (([["a"]], 2, {"b": 0}), "positive")],
)
def test_refusals(arguments, message):
    with pytest.raises(CsasrError, match=message):
        train_kneser_ney(*arguments)
