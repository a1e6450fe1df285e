import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.graph.build import build_token_graph
from csasr.graph.config import SearchConfig
from csasr.hotwords.bias import compile_hotwords
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.search.decoder import Decoder
from csasr.search.live import LiveSearch
from tests.graph.cases import SHIFT, TOKENS, noise, say, small_graph
from tests.hotwords.cases import small_model


def spelled(words):
    return [(word.word, word.lang) for word in words]


def follow(decoder, log_probs, size=4, hotwords=None):
    """Return the words and the settled count after each packet, and the lattice's best path."""
    search, seen = LiveSearch(decoder, hotwords), []
    for first in range(0, len(log_probs), size):
        search.advance(log_probs[first : first + size])
        transcript, settled = search.words()
        seen.append((transcript.words, settled))
    return seen, search.finish().best_path().words


def test_a_word_shows_with_its_last_token_and_its_times():
    decoder = Decoder(small_graph(), TOKENS, SearchConfig(), 1.0)
    seen, _ = follow(decoder, say("_ ▁ma in _ ▁pay ▁pay _ _"), size=1)
    assert [len(words) for words, _ in seen] == [0, 0, 1, 1, 2, 2, 2, 2]
    assert [(w.word, w.start, w.end) for w in seen[-1][0]] == [("main", 1, 3), ("pay", 4, 6)]


def test_a_token_that_is_held_is_neither_quiet_nor_new():
    search = LiveSearch(Decoder(small_graph(), TOKENS, SearchConfig(), 1.0))
    search.advance(say("▁ma in ▁pay ▁pay ▁pay ▁pay _"))
    assert (search.quiet_seconds, search.stalled_seconds) == (1, 4)


def test_homophones_settle_only_once_the_next_words_have_told_them_apart():
    decoder = Decoder(small_graph(), TOKENS, SearchConfig(), SHIFT)
    seen, best = follow(decoder, say("▁lo an _ _ ▁ka _ ▁pay _ ▁do _ ▁pay _ ▁do _"))
    assert (len(seen[0][0]), seen[0][1]) == (1, 0)
    assert seen[-1][1] >= 2
    assert best[0].word == "lone"


@given(st.integers(0, 10**6), st.integers(1, 150), st.integers(2, 40), st.booleans())
def test_settled_words_begin_the_final_path_whatever_follows(seed, size, max_active, of_pieces):
    rng = np.random.default_rng(seed)
    log_probs = noise(rng, 300, TOKENS, spread=4)
    log_probs[np.repeat(rng.random(60) < 0.3, 5), 0] = 20
    graph = small_graph()
    if of_pieces:
        graph = build_token_graph(train_kneser_ney([TOKENS.symbols[1:]], 1), TOKENS)
    decoder = Decoder(graph, TOKENS, SearchConfig(max_active=max_active), SHIFT)
    seen, best = follow(decoder, log_probs, size)
    counts = [settled for _, settled in seen]
    assert counts == sorted(counts)
    assert counts[-1] > 0
    for words, settled in seen:
        assert spelled(words[:settled]) == spelled(best[:settled])


@pytest.mark.parametrize(
    ("heard", "phrase"),
    [("गोमुडी _ tower", "Gomudi Tower"), ("gold loan", "GOLD Loan")],
)
def test_settling_never_costs_a_hotword(heard, phrase):
    model = small_model()
    log_probs = model.hear(f"मैं घर से बोल रहा हूं मेरा {heard} बंद है मैं कल आया मैं घर से बोल रहा हूं")
    seen, best = follow(model.decoder(), log_probs, hotwords=compile_hotwords([phrase], model))
    assert phrase in " ".join(word.word for word in best)
    assert seen[-1][1] > 0
    for words, settled in seen:
        assert spelled(words[:settled]) == spelled(best[:settled])


def test_a_new_name_shows_before_the_utterance_ends():
    model = small_model()
    bias = compile_hotwords(["Gomudi Tower"], model)
    seen, best = follow(model.decoder(), model.hear("मैं गोमुडी _ tower से"), hotwords=bias)
    assert [(w.word, w.lang, w.start) for w in seen[-1][0]] == [
        (w.word, w.lang, w.start) for w in best
    ]
    assert best[1].word == "Gomudi"
