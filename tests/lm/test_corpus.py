import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.lm.corpus import read_sentences, read_stream, read_verbatim, read_vocabulary, read_words

CLEAN = "मेरा card खो गया\nplease block it\n"


def save(folder, text, name="text.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def words(*paths):
    return [" ".join(word for word, _ in sentence) for sentence in read_sentences(paths)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace(" ", "\f"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("\n", " \n\n"),
        "<s> मेरा card खो गया </s>\n<s>please <s> block it</s>\n<s> </s>",
    ],
    ids=["tabs", "no-break", "form-feeds", "crlf", "cr", "bom-and-blanks", "markers"],
)
def test_untidy_text_reads_as_clean_text(tmp_path, text):
    path = save(tmp_path, text)
    assert words(path) == CLEAN.splitlines()
    assert list(read_verbatim([path])) == [line.split() for line in CLEAN.splitlines()]


def test_numbers_are_said_and_punctuation_and_noise_go(tmp_path):
    path = save(tmp_path, "[noise] मुझे 500 चाहिए।\nI need 25, please! (laughs)\n")
    assert words(path) == ["मुझे पांच सौ चाहिए", "i need twenty five please"]


def test_unintelligible_speech_cuts_a_sentence(tmp_path):
    path = save(tmp_path, "my card <unintelligible> is lost [inaudible]\n<unk>\n")
    assert words(path) == ["my card", "is lost"]


@given(
    st.lists(
        st.sampled_from(
            ["Rs.", "₹", "25", "५", "%", "Mera", "फ़ोन", "<unk>", "[a b]", "\n", "!", "<s>"]
        )
    )
)
def test_a_stream_has_the_same_sentences(tmp_path_factory, tokens):
    path = save(tmp_path_factory.getbasetemp(), " ".join(["card", *tokens]))
    for verbatim, read in [(False, read_words), (True, read_verbatim)]:
        vocabulary, ids = read_stream([path], verbatim=verbatim)
        found = " ".join(vocabulary[word] for word in ids).split("</s>")[:-1]
        expected = [["<s>", *sentence] for sentence in read([path])]
        assert sorted(map(str.split, found)) == sorted(expected)
        assert set(vocabulary[3:]) == {word for s in expected for word in s} - {"<s>", "<unk>"}


def test_unknown_tags_are_listed_with_counts(tmp_path, caplog):
    assert words(save(tmp_path, "[horn] yes [horn]\n")) == ["yes"]
    assert "[horn] (2)" in caplog.text


def test_a_file_without_words_is_named(tmp_path, caplog):
    empty = save(tmp_path, "[noise]\n...\n", "empty.txt")
    assert words(empty, save(tmp_path, "yes\n")) == ["yes"]
    assert "empty.txt: no words" in caplog.text
    with pytest.raises(CsasrError, match=r"empty\.txt: no words"):
        words(empty)


def test_vocabulary_weights(tmp_path):
    path = save(tmp_path, "upi\t2.5\r\n\nfixed deposit\nupi\n")
    assert read_vocabulary(path, str.split) == {"upi": 3.5, "fixed": 1, "deposit": 1}
    with pytest.raises(CsasrError, match=r"text\.txt:2: 'often' is not a weight"):
        read_vocabulary(save(tmp_path, "upi\nneft\toften\n"), str.split)
    with pytest.raises(CsasrError, match=r"text\.txt:1: is the last number a weight"):
        read_vocabulary(save(tmp_path, "upi 25\n"), str.split)


def test_nothing_is_lost_from_a_pipe():
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(CLEAN.encode())
    assert words(Path(f"/dev/fd/{reading}")) == CLEAN.splitlines()
    os.close(reading)
