import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.files import read_lines
from csasr.text.normalise import normalise, script_of
from csasr.text.number_words import HINDI
from csasr.text.transliterate import (
    Vocabulary,
    all_to_latin,
    common_words,
    devanagari_options,
    to_devanagari,
    to_latin,
)


def test_function_words_go_both_ways():
    latin = "hai nahi main mein kya hoon aap ka ki ke ko se aur tha the"
    devanagari = "है नहीं मैं में क्या हूं आप का की के को से और था थे"
    assert " ".join(map(to_devanagari, latin.split())) == devanagari
    assert " ".join(map(to_latin, devanagari.split())) == latin


@pytest.mark.parametrize(
    ("latin", "devanagari"),
    [("nhi", "नहीं"), ("bht", "बहुत"), ("bhugtaan", "भुगतान"), ("shikayattt", "शिकायत")],
)
def test_informal_spellings(latin, devanagari):
    assert to_devanagari(latin) == devanagari


def test_a_loan_gets_its_english_spelling():
    assert to_latin("अकाउंट") == "account"


def test_own_words_win_only_where_they_fit():
    own = Vocabulary({"बाल": 6.0, "कमल": 6.0})
    assert (to_devanagari("bal"), to_devanagari("bal", own)) == ("बल", "बाल")
    assert to_devanagari("kamar", own) == "कमर"


@pytest.mark.parametrize("word", ["கடன்", "₹500", "10वीं", "", "a" * 100])
def test_other_words_are_left_alone(word):
    assert to_devanagari(word) == to_latin(word) == word


@given(st.text("abcdefghijklmnopqrstuvwxyz", min_size=1, max_size=12))
def test_any_latin_word_becomes_a_normalised_devanagari_one(word):
    spelt = to_devanagari(word)
    assert script_of(spelt) == "Deva"
    assert normalise(spelt) == [spelt]


@given(st.text("अआइईउऊऋएऐऑओऔकखगघङचछजझञटठडढणतथदधनपफबभमयरलळवशषसहािीुूृेैॉोौंँः़्ॐ", min_size=1, max_size=6))
def test_any_devanagari_word_becomes_latin(text):
    assert all(to_latin(word).isascii() for word in normalise(text))


def test_the_word_lists_are_normalised():
    words = [*common_words(), *(word for row in HINDI for word in row)]
    assert normalise(" ".join(words)) == words


def test_accuracy_on_dakshina(public_data):
    lines = read_lines(public_data / "text/dakshina-hi/hi.translit.sampled.dev.tsv")[::15]
    pairs = [line.split("\t")[:2] for line in lines]
    assert sum([to_devanagari(latin)] == normalise(word) for latin, word in pairs) > 0.55 * len(
        pairs
    )


def test_many_words_at_once_get_what_each_gets_alone():
    latin = ["bhugtan", "ki", "", "shikayat", "₹5", "Suresh", "x", "भुगतान", "bhugtan"]
    options = devanagari_options(latin)
    assert options == [devanagari_options([word])[0] for word in latin]
    assert list(options[1])[:2] == ["की", "कि"]
    native = [next(iter(own)) for own in options]
    assert all_to_latin(native) == list(map(to_latin, native))
