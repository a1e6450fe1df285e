import pytest

from csasr.search.greedy import greedy_search
from tests.graph.cases import TOKENS, say


def test_pieces_become_words_with_times_languages_and_confidence():
    log_probs = say("l _ ▁lo ▁lo [UNK] an _ an ▁ma@hi in@hi in@hi _", sureness=0.9)
    log_probs[5] = say("an", sureness=0.6) + 7
    words = greedy_search(log_probs, TOKENS, 0.5).words
    assert [(w.word, w.lang, w.start, w.end) for w in words] == [
        ("l", "hi", 0, 0.5),
        ("loanan", "en", 1, 4),
        ("main", "hi", 4, 5.5),
    ]
    assert [word.conf for word in words] == pytest.approx([0.9, 0.6, 0.9], abs=1e-5)


@pytest.mark.parametrize("frames", ["", "_ _ _"])
def test_silence_has_no_words(frames):
    assert greedy_search(say(frames), TOKENS, 0.04).words == ()
