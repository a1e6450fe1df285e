import pytest

from csasr.errors import CsasrError
from csasr.text.hotwords import Hotword, read_hotwords


def test_phrases_keep_their_spelling_weights_and_pronunciations(tmp_path):
    path = tmp_path / "hotwords.txt"
    text = (
        '\ufeff# places\r\n"Old\xa0 Gate" \t 2.5\r\n\r\n\tबाग\t\r\nXq\t\tex queue, एक्सक्यू\tzik\r\n'
    )
    path.write_bytes(text.encode())
    assert read_hotwords(path) == [
        Hotword("Old Gate", 2.5),
        Hotword("बाग", 1.0),
        Hotword("Xq", 1.0, ("ex queue", "एक्सक्यू", "zik")),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "Old\tGate",
        "Gate,2.5",
        "Gate :2",
        "Gate\0",
        "Gate\tnan",
        "Gate\t2,5",
        "Gate\t1000",
        "...\t2",
        "Gate\t1\t?",
        "ab " * 50,
    ],
)
def test_a_bad_line_is_named(tmp_path, line):
    path = tmp_path / "hotwords.txt"
    path.write_text(f"Fort\n{line}\n")
    with pytest.raises(CsasrError, match=r"hotwords\.txt:2: "):
        read_hotwords(path)
