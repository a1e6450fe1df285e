from hypothesis import given
from hypothesis import strategies as st

from csasr.report.pairs import aligned_pairs
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance
from tests.report.cases import transcript

texts = st.lists(st.sampled_from(["loan", "लोन", "मेरा", "card", "पांच", "सौ", "500"]), max_size=6)


def scores_of(ref, hyp):
    """The second utterance is the one to look at."""
    return score(
        *(
            {
                id: Utterance.from_transcript(id, transcript(own))
                for id, own in (("a", "ok"), ("b", text))
            }
            for text in (ref, hyp)
        )
    )


def test_a_number_is_one_column():
    assert aligned_pairs(scores_of("पांच सौ का loan", "500 का लोन sir"), 1) == [
        ("पांच सौ", "hi", "500", "en", True),
        ("का", "hi", "का", "hi", True),
        ("loan", "en", "लोन", "hi", True),
        ("", "", "sir", "en", False),
    ]


@given(texts, texts)
def test_columns_hold_every_word_in_order_and_every_error(ref, hyp):
    scores = scores_of(" ".join(ref), " ".join(hyp))
    pairs = aligned_pairs(scores, 1)
    assert " ".join(pair.ref for pair in pairs).split() == ref
    assert " ".join(pair.hyp for pair in pairs).split() == hyp
    assert sum(not pair.correct for pair in pairs) == scores.rates["mer"].errors
