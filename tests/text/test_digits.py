import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.results import Transcript, Word
from csasr.text.digits import write_digits
from csasr.text.number_words import ENGLISH_CARDINALS, HINDI
from csasr.text.written_numbers import readings


def said(text):
    return Transcript(
        tuple(
            Word(word, "en" if word.isascii() else "hi", at / 2, at / 2 + 0.4, 1 - at / 100)
            for at, word in enumerate(text.split())
        )
    )


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("ढाई हजार रुपये भेज दो", "₹2,500 भेज दो"),
        ("one lakh fifty thousand rupees", "₹1,50,000"),
        ("two million dollars", "$2,000,000"),
        ("दस रुपये पचास पैसे", "₹10.50"),
        ("एक रुपया", "₹1"),
        ("rupees five hundred only", "₹500 only"),
        ("मुझे दो हजार चाहिए", "मुझे 2000 चाहिए"),
        ("साढ़े आठ percent interest", "8.5% interest"),
        ("दो दिन में", "2 दिन में"),
        ("press three", "press 3"),
        ("एक बजे या साढ़े दस बजे", "1 बजे या 10:30 बजे"),
        ("twenty first march twenty twenty four", "21st march 2024"),
        ("otp है four zero double one", "otp है 4011"),
        ("my pin is twelve thirty four", "my pin is 1234"),
        ("ninety eight double seven six five oh three two one", "9877650321"),
        ("अट्ठानवे छिहत्तर शून्य पांच बत्तीस दस", "9876053210"),
        ("बता दो एक दो तीन चार", "बता दो 1234"),
        ("what to do one two three", "what to do 123"),
    ],
)
def test_numbers_become_digits(spoken, written):
    assert write_digits(said(spoken)).text == written


@pytest.mark.parametrize(
    "text",
    [
        *("एक बात बताओ", "पैसे दे दो", "दे दो पैसे", "no one came", "which one", "एक मिनट रुकिए"),
        *("एक एक करके", "दो तीन दिन", "पहली बार", "wait a second", "लाख कोशिश की", "zero balance"),
        *("दे दो सौ रुपये", "one time password", "double check", "oh no", "जाने दो", "my teen son"),
    ],
)
def test_words_that_only_look_like_numbers_stay(text):
    assert write_digits(said(text)) == said(text)


def test_a_number_has_the_span_language_and_least_confidence_of_its_words():
    [_, amount, _] = write_digits(said("pay पांच सौ रुपये now")).words
    assert amount == Word("₹500", "hi", 0.5, 1.9, 0.97)


def test_a_long_pause_parts_two_numbers():
    words = said("twenty").words + said("five").shifted(5).words
    assert write_digits(Transcript(words)).text == "20 5"


@given(st.integers(11, 10**9), st.sampled_from(["hi", "en"]))
def test_an_amount_comes_back_from_its_reading(value, lang):
    [word] = write_digits(said(" ".join(readings(f"₹{value}", lang)[0]))).words
    assert word.word.replace(",", "") == f"₹{value}"


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), min_size=3, max_size=12))
def test_digits_in_either_language_make_one_code(digits):
    text = " ".join(
        HINDI[digit][0] if hindi else ENGLISH_CARDINALS[digit] for digit, hindi in digits
    )
    assert write_digits(said(text)).text == "".join(str(digit) for digit, _ in digits)
