import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from csasr.files import read_lines
from csasr.text.normalise import UNINTELLIGIBLE, normalise, script_of, unknown_tags
from csasr.text.numbers import is_written_number

PIECES = [*"aeIn'’.,-:%₹&()[]<>* \t012५कखडनदमपअएािेों़्ँॅக்\u200d\u0301", "Rs", "th", "वीं", "noise"]
TEXTS = st.text() | st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello,\tWORLD!\u00a0ठीक है।\x0c॥\r\n", "hello world ठीक है"),
        ("Don’t say 'no' to the boys' café", "don't say no to the boys cafe"),
        ("filesों", "files ओं"),
        ("E-mail धीरे-धीरे twenty-five dard-e-dil", "email धीरे धीरे twenty five dard e dil"),
        ("E.M.I. at 10:30a.m.", "emi at 10:30 am"),
        ("१०वीं 10वाँ 21st mp3 4G", "10वीं 10वां 21st mp 3 4 g"),
        ("₹5,000/- ₹ 1,25,000.50 $3", "₹5000 ₹125000.50 $3"),
        ("Rs. 500, Rs500, INR 500, रु. ५००", "₹500 ₹500 ₹500 ₹500"),
        ("500 Rs 2.5 % or 2.5%", "₹500 2.5% or 2.5%"),
        ("1,2,3 on 12.03.2024 or 12/03/2024", "1 2 3 on 12 03 2024 or 12 03 2024"),
        ("Q&A 👍🏽 ❤️", "q and a"),
        ("<b>loan</b>&nbsp;Q&amp;A don&#39;t &#x915;ल R&regs;", "loan q and a don't कल r and regs"),
        ("\x1b[1;31mमेरा card\x1b[0m ok", "मेरा card ok"),
        ("<s> [HI] मेरा [EN] card </s>", "मेरा card"),
        ("ok[noise]ok (Laughs) <SPOKEN_NOISE> {cough} *sighs* !SIL [हँसी]", "ok ok"),
        ("call me (my old number) if x < 5 or y > 3", "call me my old number if x 5 or y 3"),
        ("[inaudible 00:12] (()) <UNK> (unclear)", " ".join([UNINTELLIGIBLE] * 4)),
        ("((maybe this)) (yes [noise] no)", "maybe this yes no"),
        ("என் கணக்கு, আমার টাকা। ನನ್ನ ಖಾತೆ", "என் கணக்கு আমার টাকা ನನ್ನ ಖಾತೆ"),
    ],
)
def test_rules(text, expected):
    assert normalise(text) == expected.split()


@pytest.mark.parametrize(
    "spellings",
    [
        "\u0958िला क\u093cिला किला",
        "प\u095dाई पढ\u093cाई",
        "क्षमा क्\u200dषमा क्\u200cषमा",
        "हूँ हूं",
        "हिन्दी हिंदी",
        "सम्बन्ध संबंध",
        "आओ अाअो",
        "में मंे मेें",
    ],
)
def test_equal_spellings_give_one_word(spellings):
    assert len(set(normalise(spellings))) == 1


@pytest.mark.parametrize("words", ["की का कि", "है हैं", "पड़ पड पढ़", "कर्म करम", "अन्न अन्य तुम्हें"])
def test_other_signs_survive(words):
    assert normalise(words) == words.split()


def test_only_unknown_tags_are_listed():
    text = "[noise] [door slam] <s> [HI] (my friend) <mumble> <unk>"
    assert unknown_tags(text) == ["[door slam]", "<mumble>"]
    assert normalise(text) == ["my", "friend", UNINTELLIGIBLE]


def test_scripts():
    words = normalise("loan ऋण கடன் ঋণ ಸಾಲ кредит ₹5 10वीं")
    expected = "Latn Deva Taml Beng Knda Zzzz Zyyy Zyyy"
    assert [script_of(word) for word in words] == expected.split()


@settings(max_examples=1000)
@given(TEXTS)
@example("rs, 5 % rs 6 rs")
def test_normalising_again_changes_nothing(text):
    words = normalise(text)
    assert normalise(" ".join(words)) == words
    assert all(is_written_number(word) for word in words if script_of(word) == "Zyyy")


@given(TEXTS)
def test_unicode_equivalents_give_the_same_words(text):
    text = text.replace("<", "").replace(">", "")
    assert normalise(unicodedata.normalize("NFD", text)) == normalise(text)


def test_librispeech_keeps_its_words(public_data):
    for line in read_lines(public_data / "text/deep-bias/ref.test-clean.biasing_100.tsv"):
        text = line.split("\t")[1]
        assert normalise(text) == [word.strip("'") for word in text.split()]


@given(st.text("अआएकडनमरतपंँ़्ािेैोॉॅaZ.।", max_size=6))
def test_plain_tokens_take_a_short_cut_to_the_same_words(token):
    assert normalise(token) == normalise(f'"{token}')


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("கணக்கில் பணம் இல்லை.", "கணக்கில் பணம் இல்லை"),
        ("ಖಾತೆಯಲ್ಲಿ ಹಣ ಇಲ್ಲ!", "ಖಾತೆಯಲ್ಲಿ ಹಣ ಇಲ್ಲ"),
        ("খাতায\u09bc টাকা নেই।", "খাতায\u09bc টাকা নেই"),
        ("க\u0bc6\u0bbeடு ಕ\u0cc6\u0cc2ಡು ক\u09c7\u09beন", "க\u0bcaடு ಕ\u0ccaಡು ক\u09cbন"),
        ("account-ல bankುಗೆ cardের", "account ல bank ಉಗೆ card এর"),
        ("উত্\u200dসব অাজ ஶ்ரீ பாால்", "উৎসব আজ ஸ்ரீ பால்"),
        ("ரூ. ௫௦௦, ರೂ.೨೫", "₹500 ₹25"),
    ],
)
def test_tamil_kannada_and_bengali_keep_their_signs_in_one_spelling(text, words):
    assert normalise(text) == words.split() == normalise(words)
