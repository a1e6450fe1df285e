import pytest

from csasr.errors import CsasrError
from csasr.text.hotwords import Hotword, read_hotwords


def test_phrases_keep_their_spelling_and_weights(tmp_path):
    path = tmp_path / "hotwords.txt"
    path.write_bytes("\ufeff# places\r\nNavi\xa0 Mumbai \t 2.5\r\n\r\n\tपुणे\t\r\n".encode())
    assert read_hotwords(path) == [Hotword("Navi Mumbai", 2.5), Hotword("पुणे", None)]


@pytest.mark.parametrize("line", ["Navi\tMumbai", "Pune\tnan", "Pune\t2,5", "...\t2"])
def test_a_bad_line_is_named(tmp_path, line):
    path = tmp_path / "hotwords.txt"
    path.write_text(f"Agra\n{line}\n")
    with pytest.raises(CsasrError, match=r"hotwords\.txt:2: "):
        read_hotwords(path)
