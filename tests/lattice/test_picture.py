import shutil
from xml.etree import ElementTree

import pytest

from csasr.errors import CsasrError
from csasr.lattice.picture import write_picture
from tests.lattice.cases import sausage


@pytest.mark.skipif(not shutil.which("dot"), reason="no Graphviz on PATH")
def test_words_stay_text(tmp_path):
    words = ['"];a->b[', "<b>x</b>", "&amp;", "\\N\\", "लोन"]
    write_picture(tmp_path / "a.svg", sausage(*({word: 0} for word in words)))
    texts = ElementTree.parse(tmp_path / "a.svg").iter("{http://www.w3.org/2000/svg}text")
    assert {f"{word} 1.00" for word in words} <= {text.text for text in texts}


def test_only_the_source_needs_no_graphviz(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    write_picture(tmp_path / "a.dot", sausage({"pay": 0}))
    assert "pay 1.00" in (tmp_path / "a.dot").read_text()
    for name, message in ("a.png", "Install it"), ("a.doc", "must end in"):
        with pytest.raises(CsasrError, match=message):
            write_picture(tmp_path / name, sausage({"pay": 0}))
