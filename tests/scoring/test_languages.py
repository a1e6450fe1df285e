from itertools import pairwise

import pytest

from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance


def utterance(text, languages, edges=None):
    times = edges and list(pairwise(edges))
    return {"a": Utterance("a", text.split(), languages.split(), times)}


def test_languages_of_correct_words_leave_out_errors_and_list_homographs_apart():
    ref = utterance("main branch gaya tha to loan mila", "hi en hi hi hi en hi")
    hyp = utterance("main branch gaya tha to kal mila", "en en hi en hi hi hi")
    figures = score(ref, hyp).to_json()
    assert figures["language_accuracy"] == pytest.approx(100 * 4 / 7)
    assert figures["correct_language_accuracy"] == 75
    assert figures["homograph_language_accuracy"] == 50
    assert figures["homograph_language_accuracy_words"] == 2


def test_each_true_switch_is_timed_against_the_nearest_in_its_direction():
    ref = utterance("मेरा loan और card", "hi en hi en", [0, 1, 2, 3, 4])
    hyp = utterance("मेरा loan और card", "hi en hi en", [0, 1.02, 2.9, 3.3, 4])
    assert score(ref, hyp).switch_time_error == pytest.approx(0.3)  # Of 0.02, 0.9 and 0.3.


def test_missed_switches_count_against_the_median():
    ref = utterance("मेरा loan और card", "hi en hi en", [0, 1, 2, 3, 4])
    one_way = utterance("मेरा loan", "hi en", [0, 1, 2])
    assert score(ref, one_way).switch_time_error == 2  # Of 0, never and 2.
    assert score(ref, utterance("मेरा और", "hi hi", [0, 1, 2])).switch_time_error is None
    assert score(ref, utterance("मेरा loan", "hi en")).switch_time_error is None
