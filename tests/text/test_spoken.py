import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.text.normalise import UNINTELLIGIBLE, script_of
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import spoken_readings, spoken_words


def text_of(words):
    return " ".join(word for word, _ in words)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[noise] मेरे ₹2,500 कट गए", "मेरे ढाई हजार रुपये कट गए"),
        ("Pay Rs. 500 by the 3rd", "pay five hundred rupees by the third"),
        ("loan ₹2.5 lakh का है", "loan two point five lakh rupees का है"),
        ("₹2 लाख रुपये और ₹5 रुपये", "दो लाख रुपये और पांच रुपये"),
        ("", ""),
    ],
)
def test_numbers_are_said_in_the_language_around_them(text, said):
    assert text_of(spoken_words(text)) == said


def test_each_said_word_has_its_own_language():
    assert spoken_words("21st को 2 बजे") == [
        ("twenty", "en"), ("first", "en"), ("को", "hi"), ("दो", "hi"), ("बजे", "hi"),
    ]  # fmt: skip


def test_unintelligible_speech_is_kept_for_the_caller():
    words = spoken_words("mera [inaudible] hai", SpellingTable("devanagari"))
    assert text_of(words) == f"मेरा {UNINTELLIGIBLE} है"


def test_readings_cover_both_languages():
    sentences = [text_of(words) for words in spoken_readings("₹2,500 भेजो")]
    assert sentences[0] == "ढाई हजार रुपये भेजो"
    assert {"twenty five hundred rupees भेजो", "पच्चीस सौ भेजो"} <= set(sentences)


def test_readings_of_many_numbers_are_distinct_and_limited():
    assert len({text_of(words) for words in spoken_readings("1 या 2 या 3 है")}) == 2**3
    assert len({text_of(words) for words in spoken_readings("2500 और " * 200, limit=9)}) == 9


@given(st.lists(st.sampled_from([*"0159₹%.,: ", "th", "वीं", " है ", " lakh ", " என் "])).map("".join))
def test_no_digit_is_left(text):
    for words in spoken_readings(text):
        assert all(script_of(word) != "Zyyy" and lang for word, lang in words)
