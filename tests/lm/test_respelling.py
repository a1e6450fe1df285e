from hypothesis import given, settings
from hypothesis import strategies as st

from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.respelling import Respeller
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import spoken_words

GUIDE = train_kneser_ney(map(str.split, ["उसने कहा कि हम घर में हैं", "मैं राम की बहन हूं"] * 3), 3)


def respelt(lines, table):
    sentences = Respeller(table, GUIDE)([spoken_words(line) for line in lines])
    return [" ".join(word for word, _ in sentence) for sentence in sentences]


def test_context_picks_the_meaning():
    lines = ["usne kaha ki hum ghar me hai", "me raam ki behen hoon"]
    expected = ["उसने कहा कि हम घर में हैं", "मैं राम की बहन हूं"]
    assert respelt(lines, SpellingTable("devanagari", {"ki": "की"})) == expected


def test_a_row_that_is_none_of_the_meanings_wins():
    assert respelt(["usne kaha ki"], SpellingTable("devanagari", {"ki": "कीं"})) == ["उसने कहा कीं"]


@settings(max_examples=20)
@given(
    st.lists(st.sampled_from(["ki", "bhugtan", "गयी", "card", "kist", "pune", "12", "\n"])),
    st.sampled_from(["devanagari", "latin", "as-written"]),
)
def test_without_a_guide_it_is_the_table(tokens, script):
    rows = {"kist": "किस्त", "गई": "गई", "pune": "पुणे"}
    table = SpellingTable(script, rows, frozenset({"pune"}))
    sentences = [spoken_words(line) for line in " ".join(tokens).split("\n")]
    assert Respeller(table)(sentences) == [table.apply(sentence) for sentence in sentences]
