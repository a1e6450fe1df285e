import numpy as np
import pytest

from csasr.labelling.fitting import Window, fit

# Four words. The second may be said in two ways, and the third repeats its token.
SPELLINGS = [[(1, 2)], [(3,), (4, 5)], [(6, 6)], [(7, 8, 9)]]


def fitted(tokens, quiet=(), spellings=SPELLINGS, letters=0):
    """Each of `tokens` takes a frame, in which every other token is 20 nats behind."""
    log_probs = np.full((len(tokens), 12), -20, np.float32)
    log_probs[np.arange(len(tokens)), tokens] = 0
    is_quiet = np.isin(np.arange(len(tokens)), quiet)
    window = Window(spellings, *np.zeros((2, len(spellings) + 1)))
    return list(map(tuple, fit(log_probs, is_quiet, np.full(12, letters), window)))


@pytest.mark.parametrize(
    ("tokens", "sounds"),
    [
        ([0, 1, 1, 2, 0, 4, 5, 6, 0, 6], [(0, 1, 4, 0), (1, 5, 7, 0), (2, 7, 10, 0)]),
        ([3, 0, 6, 0, 6], [(1, 0, 1, 0), (2, 2, 5, 0)]),
        ([1, 2, 11, 11, 0, 3], [(0, 0, 2, 0), (None, 2, 4, 10), (1, 5, 6, 0)]),
        ([1, 1, 1, 11, 3, 3, 3, 3], [(0, 0, 4, 5), (1, 4, 8, 0)]),
        ([], []),
    ],
)
def test_words_are_found_with_their_frames_and_misfits(tokens, sounds):
    assert fitted(tokens) == sounds


def test_a_run_of_unspoken_words_is_skipped():
    assert [word for word, *_ in fitted(5 * [1] + 5 * [2] + 4 * [7] + 4 * [8] + 4 * [9])] == [0, 3]


def test_a_token_held_through_a_pause_ends_before_it():
    assert fitted([1, 2, 2, 2, 2, 3], quiet=[2, 3, 4]) == [(0, 0, 2, 0), (1, 5, 6, 0)]


def test_a_held_token_is_one_word():
    assert fitted([3, 3, 3, 3], spellings=[[(3,)], [(3,)]]) == [(0, 0, 4, 0)]


def test_a_missing_word_costs_the_same_in_one_frame_as_in_three():
    spike, held = (fitted(tokens, spellings=[], letters=4) for tokens in ([0, 5, 0], [5, 5, 5]))
    assert spike[0][-1] == 30
    assert held[0][-1] == pytest.approx(30, abs=10)


def test_without_words_all_speech_is_unwritten():
    assert fitted([0, 1, 2, 0], spellings=[]) == [(None, 1, 3, 10)]
