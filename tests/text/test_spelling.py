import pytest

from csasr.errors import CsasrError
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import spoken_words

CORPUS = [
    "मेरा card पुणे में खो गई है",
    "main branch से किस्त कट गयी है",
    "किस्त जमा हो गयी",
    "meri kist kat gayi hai",
    "main pune me hoon",
]


def learn(lines, script="majority"):
    return SpellingTable.learn(map(spoken_words, lines), script)


def spell(text, table):
    return " ".join(word for word, _ in spoken_words(text, table))


def test_hindi_takes_the_majority_script_and_the_corpus_spelling():
    table = learn(CORPUS)
    assert table.script == "devanagari"
    assert spell("meri kist kat gayi", table) == "मेरी किस्त कट गयी"
    assert spell("गई", table) == "गयी"
    assert spell("main pune me hoon", table) == "मैं पुणे में हूं"
    assert spell("main branch में", table) == "main branch में"


def test_words_outside_the_table_are_transliterated():
    assert spell("unka kisht bhugtan kab hoga", learn(CORPUS)) == "उनका किश्त भुगतान कब होगा"


def test_a_romanised_corpus_keeps_its_commonest_spellings():
    table = learn(["paisa nhi aaya", "paisa nhi mila", "wo nahin aaya", "नहीं"])
    assert table.script == "latin"
    assert spell("पैसा नहीं मिला 2 दिन", table) == "paisa nhi mila do din"
    assert spell("wo nahin aaya ya nahi", table) == "wo nhi aaya ya nhi"


def test_as_written_changes_nothing():
    table = learn(CORPUS, "as-written")
    assert [spoken_words(line, table) for line in CORPUS] == list(map(spoken_words, CORPUS))


def test_applying_twice_changes_nothing_more():
    for script in "devanagari", "latin":
        table = learn(CORPUS, script)
        for words in (spoken_words(line, table) for line in CORPUS):
            assert table.apply(words) == words


def test_a_written_table_reads_back(tmp_path):
    table = learn([*CORPUS, "मुंबई जाना है", "mumbai branch me jana hai"])
    table.write(tmp_path / "spelling.tsv")
    assert table.always
    assert SpellingTable.read(tmp_path / "spelling.tsv") == table


def test_the_users_rows_win(tmp_path):
    path = tmp_path / "mine.tsv"
    path.write_text('\ufeff# mine\r\n\r\nकिस्त ;\u00a0"क़िश्त"\r\nकार्ड\tCard\r\n', encoding="utf-8")
    table = learn(CORPUS).updated(SpellingTable.read(path))
    assert spell("meri kist", table) == spell("मेरी किस्त", table) == "मेरी किश्त"
    assert spoken_words("मेरा कार्ड", table) == [("मेरा", "hi"), ("card", "en")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hai\tहै\nkya\n", ":2: 'kya' is not a word, a tab"),
        ("kardo\tकर दो\n", ":1: .* as one word"),
        ("ki\tकी\nki\tकि\n", ":2: 'ki' is already spelt"),
        ("# Hindi spellings, format 2, script latin\n", ":1: unknown format"),
    ],
)
def test_a_bad_row_is_named(tmp_path, text, message):
    (tmp_path / "bad.tsv").write_text(text, encoding="utf-8")
    with pytest.raises(CsasrError, match=f"bad.tsv{message}"):
        SpellingTable.read(tmp_path / "bad.tsv")
