import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.files import read_lines
from csasr.text.normalise import normalise
from csasr.text.tagger import tag_line, tag_words


@pytest.mark.parametrize(
    ("word", "hindi", "english"),
    [
        ("main", "main kal bank jaunga", "mujhe laga the main reason was money"),
        ("to", "wo to nahi aayega", "bhai i want to pay now"),
        ("the", "hum log ghar gaye the", "yaar please send the form"),
        ("is", "is mahine ka bill bhejo", "sir ji the payment is pending"),
        ("do", "mujhe do din chahiye", "arre what do you want"),
        ("me", "account me paise nahi hain", "bhai please call me tomorrow"),
        ("par", "ghar par koi nahi hai", "the service was below par this year"),
    ],
)
def test_a_homograph_takes_its_language_from_context(word, hindi, english):
    for sentence, lang in (hindi, "hi"), (english, "en"):
        assert tag_words(sentence.split())[sentence.split().index(word)] == lang, sentence


@pytest.mark.parametrize(
    ("line", "langs"),
    [
        ("plz call kr do , bht zaruri h", "en en hi hi hi hi hi hi"),
        ("nahiiii yaaaar sooooo boring", "hi hi en en"),
        ("मेरा main account to बंद है", "hi en en en hi hi"),
        ("मेरा card nahi चला", "hi en hi hi"),
        ("என் card আমার ಖಾತೆ кредит", "ta en bn kn und"),
        ("₹500 भेजो 2 days 10वीं class", "hi hi en en hi en"),
        ("@ravi 😀 kya hua ?! https://t.co/a", "hi hi hi hi hi hi"),
        ("जय हिंद hum to kal ja rahe the", "hi hi hi hi hi hi hi hi"),
        ("kya hua ツ", "hi hi und"),
        ("main to office me hoon", "hi hi en hi hi"),
        ("?? 42", "en en"),
    ],
)
def test_lines(line, langs):
    assert tag_line(line) == langs.split()


@given(st.text())
def test_every_token_gets_one_code(line):
    langs = tag_line(line)
    assert len(langs) == len(line.split())
    assert all(langs)


def test_english_that_it_was_not_trained_on_is_english(public_data):
    lines = read_lines(public_data / "text/banking77/sentences.txt")[::10]
    assert sum("hi" in tag_line(line) for line in lines) <= len(lines) / 200


def test_latin_words_among_devanagari_are_english(public_data):
    lines = read_lines(public_data / "text/all-cs/mixed_unique.valid.txt")
    tagged = (zip(words, tag_words(words), strict=True) for words in map(normalise, lines))
    langs = [lang for line in tagged for word, lang in line if word.isascii() and word.isalpha()]
    assert langs.count("en") > 0.98 * len(langs)
