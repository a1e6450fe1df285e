from hypothesis import given
from hypothesis import strategies as st

from csasr.scoring.words import scored_words, word_sources
from csasr.text.normalise import normalise

TOKENS = "Loan, है। Rs. 5,000 % ₹ [line noise] (laughs) *sighs* <unk> !SIL e-mail it's filesों १० - रु"


@given(st.lists(st.sampled_from(TOKENS.split()), max_size=6).map(" ".join) | st.text(max_size=9))
def test_the_shortcut_gives_the_normalisers_words(text):
    assert scored_words(text) == normalise(text)


def test_a_dropped_g_is_kept_but_a_closing_quote_is_not():
    assert scored_words("Mornin', sir") == ["mornin'", "sir"]
    assert scored_words("press 'new login' now") == ["press", "new", "login", "now"]


def test_words_are_traced_to_their_pieces():
    pieces = ["[noise]", "credit-card", "पर", "Rs.", "500"]
    sources = word_sources(pieces, ["credit", "card", "पर", "₹500"])
    assert list(map(list, sources)) == [[1], [1], [2], [3, 4]]
