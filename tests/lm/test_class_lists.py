import pytest

from csasr.errors import CsasrError
from csasr.lm.class_lists import read_classes
from csasr.lm.corpus import read_words
from csasr.text.spelling import SpellingTable


def members(folder, text, name="name"):
    (folder / "list.txt").write_bytes(text.encode())
    classes = read_classes([(name, folder / "list.txt")], SpellingTable("devanagari"))
    return {" ".join(phrase): weight for phrase, weight in classes["<name>"].weights.items()}


def test_names_keep_their_script_and_everyday_words_are_respelt(tmp_path):
    text = "\ufeffTarun\xa0Vohra\t2\r\n\r\nमीरा जोशी \r\ndo hazaar\r\ntarun vohra\t0.5"
    assert members(tmp_path, text) == {"tarun vohra": 2.5, "मीरा जोशी": 1, "दो हजार": 1}


def test_readings_of_a_number_share_its_weight(tmp_path):
    found = members(tmp_path, "₹2,500\t3\n", "<NAME>")
    assert {"ढाई हजार रुपये", "twenty five hundred rupees"} <= found.keys()
    assert sum(found.values()) == pytest.approx(3)
    assert {"sector twelve", "sector बारह"} <= members(tmp_path, "Sector 12").keys()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "list.txt: a class needs 1 to"),
        ("ravi\n???\n", r"list.txt:2: '\?\?\?' is not a phrase"),
        ("ravi\tmany\n", "list.txt:1: 'many' is not a weight"),
        ("ravi,2\n", "list.txt:1: is the last number a weight"),
        ("ravi " * 50, "list.txt:1: .* is not a phrase of 1 to 40 words"),
    ],
)
def test_a_bad_list_is_named(tmp_path, text, message):
    with pytest.raises(CsasrError, match=message):
        members(tmp_path, text)


@pytest.mark.parametrize("name", ["noise", "unk", "two words", ""])
def test_a_name_that_cannot_be_a_tag_is_refused(tmp_path, name):
    with pytest.raises(CsasrError, match="cannot name a class"):
        members(tmp_path, "ravi", name)


def test_a_class_stays_a_word_of_the_text(tmp_path):
    (tmp_path / "text").write_text("Pay <Name>, 2 times <noise> <unk> to(<name>)!\n")
    sentences = list(read_words([tmp_path / "text"], classes=["<name>"]))
    assert sentences == [["pay", "<name>", "two", "times"], ["to", "<name>"]]
