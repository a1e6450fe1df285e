import json
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def local_scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "local")


def test_the_clips_sentences_and_place_names_are_kept_out(tmp_path):
    from held_out import HeldOut

    for name, text in ("localities", "मैं vidyanagar और green park गया"), ("read", "वह घर चला गया।"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "utts.tsv").write_text(f"id\ttext\na\t{text}\n", encoding="utf-8")
    banned = [
        "Vidyanagar चलो",
        "विध्यनगरा चलो",
        "विद्यानगर चलो",
        "Green Park चलो",
        "फिर वह घर चला गया, है ना",
    ]
    allowed = ["park में green घास है", "वह घर गया"]
    assert HeldOut(tmp_path).removed_from(banned + allowed) == allowed


def test_dev_and_test_share_no_speaker_and_cover_common_voice(public_data, tmp_path):
    from prepare_starter import write_real_sets

    write_real_sets(public_data / "speech", tmp_path)
    dev, test, whole = (
        [json.loads(line) for line in (tmp_path / f"{name}.jsonl").read_text().splitlines()]
        for name in ("dev", "test", "commonvoice-hi")
    )
    assert {row["speaker"] for row in dev}.isdisjoint(row["speaker"] for row in test)
    assert all(row in dev + test for row in whole)


def test_variants_and_slips_go_to_the_usual_spelling_and_other_words_stay():
    from starter_text import usual_spellings

    frequencies = {"बिल्कुल": 3, "बिलकुल": 2, "मूर्ख": 50, "मुर्ख": 1, "परवाह": 9, "प्रवाह": 8}
    frequencies |= {"सूचना": 50, "सुचना": 1, "मिले": 90, "मिलें": 1}
    usual = usual_spellings(frequencies, trusted={"सुचना"})
    assert usual == {"बिलकुल": "बिल्कुल", "मुर्ख": "मूर्ख"}
