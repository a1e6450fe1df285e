import gzip
import math
import random
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.lm.arpa import is_arpa, read_arpa, write_arpa
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.ngram import EOS, NEVER
from csasr.lm.step import step

ARPA = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-1.5\t<unk>
-99\t<s>\t-0.3
-0.7\t</s>
-0.5\tकार्ड\t-0.2
-0.6\tblock

\\2-grams:
-0.1\t<s> कार्ड
-0.2\tकार्ड block
-0.3\tblock </s>

\\end\\
"""
SENTENCES = [s for n in range(4) for s in product(["कार्ड", "block", "other"], repeat=n)]
EMPTY_TRIGRAMS = ARPA.replace("2=3\n", "2=3\nngram 3=0\n")


def save(folder, text):
    path = folder / "lm.arpa"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def walk(model, words):
    state, total = model.start, 0.0
    for word in [*model.encode(words), EOS]:
        score, state = step(model.trie, state, int(word))
        total += score
    return total


@pytest.mark.parametrize("name", ["lm.arpa", "lm.arpa.gz"])
@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_kenlm_and_we_read_what_we_write(make_text, load_kenlm, tmp_path, order, name):
    words = [f"{stem}{i}" for i in range(150) for stem in ("w", "%s\\", "लंबा_शब्द_")]
    model, path = train_kneser_ney(make_text(0, 300, words), order), tmp_path / name
    write_arpa(model, path)
    read = read_arpa(path)
    assert is_arpa(path)
    assert (read.words, read.counts) == (model.words, model.counts)
    if name.endswith(".gz"):
        path = save(tmp_path, gzip.decompress(path.read_bytes()))
    theirs = load_kenlm(path)
    for sentence in make_text(1, 30, words):
        scores = [model.score(sentence), read.score(sentence), walk(read, sentence)]
        assert scores == pytest.approx([theirs(sentence)] * 3, abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        ARPA.replace("\n", "\r\n"),
        ARPA.replace("\t", "  ").replace("\n", " \n\n "),
        ARPA.replace("\n\n", "\n").rstrip(),
        "\ufeff" + ARPA,
        "Made by some toolkit.\n\n" + ARPA + "\nA closing remark.\n",
        ARPA.replace("ngram 1=5", "ngram  1=      5"),
        ARPA.replace("<unk>", "<UNK>"),
        ARPA.replace("-99", "-inf").replace("-0.5", "-5e-01").replace("-0.7", "-.7"),
        ARPA.replace("-99", "0"),
        ARPA.replace("1=5", "1=6").replace("-1.5", "-3\tblock\n-1.5"),
        ARPA.replace("2=3", "2=5").replace("\n\\end", "-1\t<s> <s>\n-1\t</s> block\n\\end"),
        ARPA.replace("कार्ड block", "कार्ड block\t-0.4"),
        EMPTY_TRIGRAMS,
        EMPTY_TRIGRAMS.replace("\\end", "\\3-grams:\n\n\\end"),
    ],
    ids=range(14),
)
def test_other_toolkits_forms_score_alike(load_kenlm, tmp_path, text):
    expected = list(map(load_kenlm(save(tmp_path, ARPA)), SENTENCES))
    path = save(tmp_path, text)
    assert is_arpa(path)
    assert list(map(read_arpa(path).score, SENTENCES)) == pytest.approx(expected, abs=1e-5)


def test_backoffs_under_an_empty_top_order_count(load_kenlm, tmp_path):
    text = EMPTY_TRIGRAMS.replace("\\end", "\\3-grams:\n\n\\end")
    path = save(tmp_path, text.replace("कार्ड block", "कार्ड block\t-0.4"))
    expected, model = list(map(load_kenlm(path), SENTENCES)), read_arpa(path)
    write_arpa(model, path)
    assert list(map(model.score, SENTENCES)) == pytest.approx(expected, abs=1e-5)
    assert list(map(load_kenlm(path), SENTENCES)) == pytest.approx(expected, abs=1e-5)


def test_without_unk_an_unknown_word_cannot_occur(tmp_path):
    model = read_arpa(save(tmp_path, ARPA.replace("1=5", "1=4").replace("-1.5\t<unk>\n", "")))
    assert model.score(["कार्ड", "block"]) == pytest.approx(-0.6 * math.log(10))
    assert model.score(["other"]) == pytest.approx(NEVER - math.log(10))


@given(st.integers(0, 10_000))
def test_missing_contexts_and_suffixes_follow_the_definition(tmp_path_factory, seed):
    rng = random.Random(seed)
    table = {
        ngram: (-rng.random(), rng.choice([0, rng.uniform(-1, 0)]) * (n < 4))
        for n in range(1, 5)
        for ngram in product(["<s>", "a", "b", "</s>"], repeat=n)
        if n == 1 or rng.random() < 0.3
    }
    orders = [[ngram for ngram in table if len(ngram) == n] for n in range(1, 5)]
    lines = ["\\data\\", *(f"ngram {n}={len(ngrams)}" for n, ngrams in enumerate(orders, 1))]
    for n, ngrams in enumerate(orders, 1):
        rng.shuffle(ngrams)
        lines += [f"\\{n}-grams:", *(f"{table[g][0]} {' '.join(g)} {table[g][1]}" for g in ngrams)]
    model = read_arpa(save(tmp_path_factory.getbasetemp(), "\n".join([*lines, "\\end\\"])))

    def log10(ngram):
        if ngram in table:
            return table[ngram][0]
        return table.get(ngram[:-1], (0, 0))[1] + log10(ngram[1:])

    for sentence in (s for n in range(5) for s in product("ab", repeat=n)):
        padded = ("<s>", *sentence, "</s>")
        expected = math.log(10) * sum(log10(padded[:i][-4:]) for i in range(2, len(padded) + 1))
        assert [model.score(sentence), walk(model, sentence)] == pytest.approx([expected] * 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: not an ARPA file"),
        (ARPA.replace("2=3", "2=many"), ":3: expected 'ngram 2=COUNT'"),
        (ARPA.replace("2=3", "2=4"), ":12: .* declares 4 2-grams, but there are 3"),
        (ARPA.replace("\\2-", "\\3-"), ":12: .* does not fit"),
        (ARPA.replace("-0.6", "-0,6"), ":10: '-0,6' is not a log-probability"),
        (ARPA.replace("-0.6", "0.6"), ":10: '0.6' is not a log-probability"),
        (ARPA.replace("\t-0.2", "\tnan"), ":9: 'nan' is not a back-off weight"),
        (ARPA.replace("कार्ड block", "कार्ड"), ":14: expected .* found 2 fields"),
        (ARPA.replace("कार्ड block", "कार्ड lock"), ":14: 'lock' is not among the 1-grams"),
        (ARPA.replace("</s>", "end"), ":5: </s> is not among"),
        (ARPA[: ARPA.index("block </s>")], ":15: the file is cut short"),
        (ARPA.encode().replace(b"block", b"bl\xf6ck"), ":10: not UTF-8"),
        ("\\data\\\n\\end\\\n", ":1: no 'ngram 1=COUNT'"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_named_with_line_and_cause(tmp_path, text, message):
    with pytest.raises(CsasrError, match=f"lm.arpa{message}"):
        read_arpa(save(tmp_path, text))


def test_line_numbers_hold_deep_in_a_large_file(tmp_path):
    path = tmp_path / "lm.arpa"
    write_arpa(train_kneser_ney([[f"word{i}"] for i in range(30_000)], 2), path)
    lines = path.read_text().split("\n")
    lines[80_000] = "broken"
    with pytest.raises(CsasrError, match=":80001: "):
        read_arpa(save(tmp_path, "\n".join(lines)))


def test_a_cut_gzip_file_is_named(tmp_path):
    path = tmp_path / "lm.arpa.gz"
    path.write_bytes(gzip.compress(ARPA.encode())[:-20])
    with pytest.raises(CsasrError, match="not a whole gzip file"):
        read_arpa(path)


def test_text_is_not_arpa(tmp_path):
    assert not is_arpa(save(tmp_path, "open C:\\data\\ please\n"))
