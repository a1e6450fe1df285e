import pytest

from csasr.errors import CsasrError
from csasr.graph.lexicon import Lexicon
from tests.graph.cases import LEXICON, TOKENS


def test_round_trip(tmp_path):
    LEXICON.write(tmp_path / "lexicon.txt", TOKENS)
    assert Lexicon.read(tmp_path / "lexicon.txt", TOKENS) == LEXICON


def test_a_typed_file_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "lexicon.txt"
    path.write_bytes("\ufeffmain\t▁ma\xa0in \r\n\r\n main ▁ma@hi in@hi\r\nmain ▁ma in".encode())
    assert Lexicon.read(path, TOKENS) == {"main": ((2, 3), (7, 8))}


def test_an_empty_file_is_refused(tmp_path):
    (tmp_path / "lexicon.txt").write_text("\n")
    with pytest.raises(CsasrError, match="holds no words"):
        Lexicon.read(tmp_path / "lexicon.txt", TOKENS)


@pytest.mark.parametrize(
    ("line", "message"),
    [("pay", "'pay' has no spelling"), ("pay ▁p ay", "'▁p' is not"), ("pay <blk>", "'<blk>' is")],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    path = tmp_path / "lexicon.txt"
    path.write_text(f"do ▁do\n{line}\n", encoding="utf-8")
    with pytest.raises(CsasrError, match=f"lexicon.txt:2: {message}"):
        Lexicon.read(path, TOKENS)
