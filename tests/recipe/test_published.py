import json
from types import SimpleNamespace

import jiwer

from csasr.recipe.published import compare
from csasr.text.spelling import SpellingTable


def test_wer_is_jiwers_on_the_references_as_written(tmp_path):
    def table(name, texts):
        rows = ({"id": str(n), "audio": f"{n}.wav", "text": text} for n, text in enumerate(texts))
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    refs = ["ज़रूर आइए", "यह Linux है।", "stage 1 dropped this"]
    sources = {"train": table("train.jsonl", refs[:1]), "test": table("test.jsonl", refs)}
    work = SimpleNamespace(sources=lambda: sources, model=SimpleNamespace(spelling=SpellingTable()))
    hyps = table("1best.jsonl", ["जरूर आइए", "यह linux है"])
    lines = compare(work, {"test": {"TDNN": 36.9}}, {"test": [hyps]}).splitlines()
    written = ["ज़रूर आइए", "यह linux है", ""]
    expected = [f"{100 * jiwer.wer(refs[first:], written[first:]):.1f}" for first in (0, 1)]
    assert [line.split() for line in lines[1:]] == [
        ["(utterances)", "3", "2"],
        ["1best", *expected],
        ["published:", "TDNN", "36.9", "-"],
    ]
