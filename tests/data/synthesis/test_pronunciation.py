import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csasr.data.synthesis.corpus import UnspeakableError
from csasr.data.synthesis.pronunciation import Accent
from csasr.data.synthesis.script import draw_words, sentences


def words(text, seed=0):
    return draw_words(text, np.random.default_rng(seed))


def said(text, accent, seed=0):
    rng = np.random.default_rng(seed)
    sounds = " ".join(accent.pronounce(word, rng) for word in words(text))
    return unicodedata.normalize("NFC", sounds.replace("ˈ", "").replace("ˌ", ""))


@pytest.mark.parametrize(
    ("text", "sounds"),
    [
        ("पढना", "pʌɽʰənaː"),
        ("जरूर", "zəɾuːɾ"),
        ("फ़ोन", "foːn"),
        ("हिंदी", "hɪndi"),
        ("गाँव", "ɡãːʋ"),
        ("रोड", "ɾoːɖ"),
        ("first date", "fʌɾsʈ ɖeːʈ"),
        ("otp", "oːʈiːpiː"),
    ],
)
def test_careful_indian_speech(text, sounds):
    assert said(text, Accent()) == sounds


def test_speakers_differ_and_some_are_casual():
    accents = [Accent.draw(np.random.default_rng(seed)) for seed in range(80)]
    forms = {w for at, a in enumerate(accents) for w in said("नहीं रहा school", a, at).split()}
    assert {"nʌhĩ", "nʌi", "ɾəhaː", "ɾaː", "skuːl", "ɪskuːl"} <= forms


def test_romanised_hindi_names_acronyms_and_punctuation():
    found = [w.spelling + w.mark for w in words("Suresh ka PAN card, KYC nahi hua?")]
    assert found == ["सुरेश", "का", "pan", "card,", "K.Y.C", "नहीं", "हुआ?"]


def test_numbers_and_dates_are_words_in_several_readings():
    texts = {" ".join(w.text for w in words("Rs. 500 दो 3/4/2021 को", seed)) for seed in range(30)}
    assert any("पांच सौ" in text for text in texts) and any("five hundred" in t for t in texts)
    assert all("april" in text and not any(map(str.isdigit, text)) for text in texts)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["loan", "है।", "नहीं,", "98765", "Rs."]), max_size=300))
def test_long_lines_are_cut_without_loss(tokens):
    line = " ".join(["हां", *tokens])
    pieces = sentences(line)
    assert " ".join(pieces) == line
    assert max(map(len, pieces)) <= 200


@pytest.mark.parametrize("line", ["?!", "ok வணக்கம்", "a" * 41])
def test_what_cannot_be_spoken_is_refused(line):
    with pytest.raises(UnspeakableError):
        sentences(line)


def test_a_sentence_is_not_spoken_with_a_gap_where_its_class_was():
    with pytest.raises(UnspeakableError, match="<name> in place of words"):
        sentences("<name> ko paise bhej do")
    assert sentences("<noise> paise bhej do") == ["<noise> paise bhej do"]
