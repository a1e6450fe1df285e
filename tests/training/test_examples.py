import pytest
from lhotse.testing.dummies import dummy_cut, dummy_supervision

from csasr.errors import CsasrError
from csasr.text.spelling import SpellingTable
from csasr.training.examples import choose_frame_rate, make_examples, trainable


def examples(*rows):
    cuts = [
        dummy_cut(number, duration=seconds, supervisions=[dummy_supervision(number, text=text)])
        for number, (text, seconds) in enumerate(rows)
    ]
    return make_examples(cuts, SpellingTable())


def test_what_cannot_be_learnt_is_skipped_and_named(tokenizer):
    given = examples(
        ("मेरा card", 1),
        ("[noise]", 1),
        ("मेरा <unintelligible>", 1),
        ("card card card", 0.17),  # Three tokens and two blanks, in four frames.
        ("card", 31),
    )
    kept, skipped = trainable(given, tokenizer, 25)
    assert list(kept) == given[:1]
    assert skipped == {
        "an empty transcript": [given[1].cut.id],
        "unintelligible speech": [given[2].cut.id],
        "more tokens than frames": [given[3].cut.id],
        "over 30 s of audio": [given[4].cut.id],
    }
    with pytest.raises(CsasrError, match="1 with an empty transcript"):
        trainable(given[1:], tokenizer, 25)


@pytest.mark.parametrize(("easy", "frame_rate"), [(199, 25), (198, 50)])
def test_the_frame_rate_doubles_past_half_a_percent_of_short_cuts(tokenizer, easy, frame_rate):
    given = examples(("card card card", 0.17), *[("card", 1)] * easy)
    assert choose_frame_rate(given, tokenizer) == frame_rate
