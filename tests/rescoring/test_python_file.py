import sys

import pytest

from csasr.errors import CsasrError
from csasr.rescoring.python_file import file_rescorer
from csasr.rescoring.turns import rescore
from tests.lattice.cases import sausage

IDEA = """\
from pathlib import Path

def score(batch):
    from idea_parts import BASE
    log = Path("calls.log")
    log.write_text((log.read_text() if log.exists() else "") + "x")
    print("thinking")
    return [1 + BASE + float(Path("number.txt").read_text()) for _ in batch]
"""


def test_it_is_called_again_only_after_its_file_module_or_data_change(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    files = {"idea.py": IDEA, "idea_parts.py": "BASE = 10", "number.txt": "100"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def run():
        [(_, lattice)] = rescore({"u": sausage({"a": 0})}, file_rescorer("idea.py:score"))
        sys.modules.pop("idea_parts", None)
        return lattice.best_scores()["score"], len((tmp_path / "calls.log").read_text())

    assert run() == run() == (111, 1)
    edits = IDEA.replace("[1", "[2"), "BASE = 20.0", "200"
    for calls, (name, text, value) in enumerate(zip(files, edits, (112, 122, 222), strict=True), 2):
        (tmp_path / name).write_text(text)
        assert run() == run() == (value, calls)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("def f(batch):\n    return (1 / 0 for _ in batch)", ":f", r"a\.py:2: ZeroDivisionError"),
        ("def f(batch:\n", ":f", r"SyntaxError.*line 1"),
        ("f = 3", ":f", "has no function 'f'"),
        ("", "", "file.py:function"),
    ],
)
def test_a_fault_is_named(tmp_path, source, name, message):
    (tmp_path / "a.py").write_text(source)
    with pytest.raises(CsasrError, match=message):
        list(rescore({"u": sausage()}, file_rescorer(f"{tmp_path / 'a.py'}{name}")))
