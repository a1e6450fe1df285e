from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr import CsasrError
from csasr.text.loanwords import english_in_devanagari
from csasr.text.output import write_as
from csasr.text.scripts import DEVANAGARI, script_of
from tests.text.test_digits import said


def test_hindi_is_romanised_as_people_type_it():
    assert write_as(said("क्या account में पैसा नहीं है"), "latin").text == (
        "kya account mein paisa nahi hai"
    )
    assert write_as(said("दसवीं किस्त"), "latin", digits=True).words[0].word == "10vi"


def test_english_is_written_by_its_sound_and_not_as_a_hindi_homograph():
    transcript = said("please give me the otp to update my kyc क्या")
    written = write_as(transcript, "devanagari")
    assert written.text == "प्लीज गिव मी द ओटीपी टू अपडेट माई केवाईसी क्या"
    assert [replace(w, word="") for w in written.words] == [
        replace(w, word="") for w in transcript.words
    ]


@given(st.from_regex(r"[a-z]{1,8}(ing|ed|er|tion)?", fullmatch=True))
def test_any_english_word_gets_devanagari_letters(word):
    assert script_of(english_in_devanagari(word)) == DEVANAGARI


def test_a_hotword_stays_only_where_its_whole_phrase_stands():
    transcript = said("PayNow पर seven hills में seven दिन")
    written = write_as(transcript, "devanagari", True, [["PayNow"], ["seven", "hills"]])
    assert written.text == "PayNow पर seven hills में 7 दिन"


def test_an_unknown_script_is_refused():
    with pytest.raises(CsasrError, match="mixed, latin, devanagari"):
        write_as(said("hello"), "roman")
