from collections import Counter

import numpy as np
import pytest

from csasr.llm.config import LlmTrainConfig
from csasr.llm.lists import ListMaker, listed_words, rare_words

NAMES = [
    f"{a}{b}pur" for a in ["go", "de", "sha", "bi", "lu"] for b in ["van", "mik", "tol", "rash"]
]
COUNTS = Counter({"मेरा": 500, "loan": 300, "रमेश": 1, "ramesh": 1, "rajesh": 1}) + Counter(NAMES)


def lists(count, **settings):
    maker = ListMaker(COUNTS, LlmTrainConfig(**settings))
    return [maker.draw([["मेरा", "loan", "ramesh"]], np.random.default_rng(n)) for n in range(count)]


def test_rare_words_are_the_rarest_share_of_the_running_text():
    counts = Counter({"a": 80, "b": 15, "c": 3, "d": 2})
    assert rare_words(counts, 0.05) == {"c", "d"}
    assert rare_words(counts, 1) == set(counts)


def test_near_homophones_differ_in_a_sound_and_not_only_in_script():
    assert ListMaker(COUNTS, LlmTrainConfig()).near_homophones("ramesh") == {"rajesh"}


def test_a_list_has_a_spoken_rare_word_its_near_homophone_and_other_distractors():
    for listed in lists(20, no_list_prob=0, unspoken_prob=0):
        assert {"ramesh", "rajesh"} <= set(listed)
        assert len(listed) == 16
        assert not {"मेरा", "loan", "रमेश"} & set(listed)


def test_some_lists_have_nothing_that_is_spoken_and_some_are_empty():
    drawn = lists(400, no_list_prob=0.25, unspoken_prob=0.4)
    assert np.mean([not own for own in drawn]) == pytest.approx(0.25, abs=0.07)
    assert np.mean(["ramesh" not in own for own in drawn if own]) == pytest.approx(0.4, abs=0.08)


def test_only_a_whole_phrase_is_listed():
    assert listed_words(["a", "b", "a", "c"], ["a b", "c d"]) == [True, True, False, False]


def test_a_word_too_long_for_a_hotword_is_never_listed():
    long = "ab" * 60
    maker = ListMaker(COUNTS + Counter([long]), LlmTrainConfig(no_list_prob=0, unspoken_prob=0))
    assert long not in maker.draw([[long]], np.random.default_rng(0))
