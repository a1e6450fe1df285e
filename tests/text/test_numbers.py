import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from indic_numtowords import num2words

from csasr.text.normalise import normalise
from csasr.text.number_words import HINDI
from csasr.text.numbers import NumberSpan, find_numbers, is_written_number, readings


def values(text):
    """The values of the spans that cover the whole text."""
    words = normalise(text)
    return {value for start, end, value in find_numbers(words) if (start, end) == (0, len(words))}


@pytest.mark.parametrize(
    ("value", "texts"),
    [
        ("2500", "₹2,500|ढाई हज़ार|twenty five hundred|dhaai hazaar|ट्वेंटी फाइव हंड्रेड|2.5 हजार"),
        ("₹2500", "₹2,500|2500 rupees|ढाई हज़ार रुपए|rupees two thousand five hundred"),
        ("150000", "1,50,000|डेढ़ लाख|one and a half lakh|one hundred fifty thousand|₹1.5 lakh"),
        ("125", "सवा सौ|a hundred and twenty five|ek sau pachchees"),
        ("3500", "साढ़े तीन हजार|पैंतीस सौ"),
        ("175", "पौने दो सौ"),
        ("20000000000", "दो हजार करोड़|twenty billion"),
        ("1995", "1995|nineteen ninety five|उन्नीस सौ पचानवे"),
        ("1905", "nineteen oh five"),
        ("0991", "0991|zero double nine one|जीरो नौ नौ एक"),
        ("9876543210", "98765 43210|nine eight seven six five four three two one zero"),
        ("21st", "21st|twenty first"),
        ("10वीं", "10वीं|दसवीं|dasvin"),
        ("2.5%", "2.50%|two point five per cent|ढाई प्रतिशत"),
        ("₹10.5", "₹10.50|दस रुपये पचास पैसे"),
        ("10:30", "10:30|ten thirty|दस बजकर तीस मिनट"),
    ],
)
def test_ways_to_say_one_value(value, texts):
    for text in texts.split("|"):
        assert value in values(text), text


@pytest.mark.parametrize(
    "text", ["I do not", "mere saath chalo", "कर दो", "ye tera hai", "he sat down", "a second card"]
)
def test_ordinary_words_are_not_numbers(text):
    assert find_numbers(normalise(text)) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [("एक", "one"), ("दसवीं", "दसवाँ"), ("पांच सौ", "पांच सौ रुपये"), ("5%", "5"), ("007", "7")],
)
def test_different_things_have_different_values(one, other):
    assert values(one) and values(other) and not values(one) & values(other)


def test_spans():
    assert values("1") >= values("एक") | values("one")
    assert find_numbers(normalise("do din me दो सौ तीन सौ या साढ़े दस बजे saath rupaye")) == [
        NumberSpan(0, 1, "2"),
        NumberSpan(3, 5, "200"),
        NumberSpan(5, 7, "300"),
        NumberSpan(8, 10, "10:30"),
        NumberSpan(11, 12, "60"),
        NumberSpan(11, 13, "₹60"),
    ]


@pytest.mark.parametrize(
    ("word", "lang", "likeliest"),
    [
        ("₹2500", "hi", "ढाई हजार रुपये"),
        ("₹1", "en", "one rupee"),
        ("125000", "en", "one lakh twenty five thousand"),
        ("2019", "en", "twenty nineteen"),
        ("0123", "hi", "शून्य एक दो तीन"),
        ("2.05%", "en", "two point zero five percent"),
        ("1:30", "hi", "डेढ़"),
        ("22nd", "hi", "twenty second"),
        ("10वीं", "en", "दसवीं"),
        ("3", "ta", "மூன்று"),
        ("3", "fr", "three"),
        ("card", "en", "card"),
    ],
)
def test_likeliest_reading(word, lang, likeliest):
    assert readings(word, lang)[0] == likeliest.split()
    assert is_written_number(word) == (word != "card")


def test_hindi_numbers_agree_with_another_library():
    for number in range(100):
        assert normalise(num2words(str(number), lang="hi"))[0] in HINDI[number]


@given(st.integers(2, 10**9 - 1), st.sampled_from(["en", "hi"]))
def test_another_librarys_readings_are_understood(number, lang):
    assert str(number) in values(num2words(str(number), lang=lang))


@settings(max_examples=300)
@given(
    st.integers(0, 10**11) | st.integers(0, 3000) | st.integers(1, 999).map(lambda n: n * 250),
    st.sampled_from(["{}", "₹{}", "{}%", "{}.25", "₹{}.50", "$1{}"]),
    st.sampled_from(["en", "hi"]),
)
def test_every_reading_is_normalised_and_has_the_written_value(number, form, lang):
    word = form.format(number)
    for reading in readings(word, lang):
        assert normalise(" ".join(reading)) == reading
        assert values(" ".join(reading)) & values(word), reading


def test_a_very_long_number_is_said_digit_by_digit():
    assert readings("7" * 5000, "hi")[0] == ["सात"] * 5000
    assert values("7" * 5000) == {"7" * 5000}


@pytest.mark.parametrize(
    ("lang", "written", "said"),
    [
        ("ta", "₹2500", "இரண்டாயிரத்து ஐநூறு ரூபாய்"),
        ("ta", "81", "எண்பத்து ஒன்று"),
        ("kn", "₹2000", "ಎರಡು ಸಾವಿರ ರೂಪಾಯಿ"),
        ("kn", "250", "ಇನ್ನೂರ ಐವತ್ತು"),
        ("bn", "₹525", "পাঁচশো পঁচিশ টাকা"),
    ],
)
def test_other_indian_languages_say_numbers_in_their_own_words(lang, written, said):
    assert readings(written, lang)[0] == said.split()
    assert find_numbers(said.split())[-1].value == written


@pytest.mark.parametrize("lang", ["ta", "kn", "bn"])
@settings(max_examples=300, derandomize=True, deadline=None)
@given(number=st.integers(10, 3000) | st.integers(10, 10**9 - 1))
def test_an_amount_in_another_indian_language_reads_back(lang, number):
    said = readings(f"₹{number}", lang)[0]
    assert find_numbers(said)[-1] == (0, len(said), f"₹{number}")


def test_a_word_that_is_mostly_something_else_is_no_number():
    assert find_numbers(normalise("এটা আমার নয়, ஒரு card")) == []
