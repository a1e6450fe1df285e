import math
import random
from itertools import product

import kenlm
import numpy as np
import pytest

from csasr.lm.arpa import write_arpa
from csasr.lm.ngram import BOS, EOS


@pytest.fixture(scope="session")
def make_text():
    """Return a maker of sentences in which each word makes a few others likely."""

    def make(seed, lines, words):
        rng = random.Random(seed)
        weights = [1 / rank**1.3 for rank in range(1, len(words) + 1)]
        sentences = []
        for _ in range(lines):
            ids = rng.choices(range(len(words)), weights, k=rng.randint(1, 9))
            for i in range(1, len(ids)):
                if rng.random() < 0.5:
                    ids[i] = (ids[i - 1] + ids[i] + 1) % len(words)
            sentences.append([words[i] for i in ids])
        return sentences

    return make


@pytest.fixture(scope="session")
def load_kenlm():
    """Return a loader of ARPA files into KenLM, as a function that scores in natural logs."""

    def load(path):
        model = kenlm.Model(str(path))
        return lambda words: model.score(" ".join(words)) * math.log(10)

    return load


@pytest.fixture(scope="session")
def as_kenlm(tmp_path_factory):
    """Return a function that writes one of our models and loads it into KenLM."""
    path = tmp_path_factory.mktemp("kenlm") / "lm.arpa"

    def convert(model):
        write_arpa(model, path)
        return kenlm.Model(str(path))

    return convert


@pytest.fixture(scope="session")
def assert_normalised():
    """Return a check that the words' probabilities sum to 1 after every possible history."""

    def check(model):
        predicted = [word for word in range(len(model.words)) if word != BOS]
        inner = [word for word in predicted if word != EOS]
        for length in range(model.order):
            rows = [(BOS, *past, w) for past in product(inner, repeat=length) for w in predicted]
            scores = model.score_stream(np.array(rows, dtype=np.int32).ravel())
            last = scores[length + 1 :: length + 2].reshape(-1, len(predicted))
            np.testing.assert_allclose(np.exp(last).sum(axis=1), 1, atol=1e-4)

    return check
