import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.server.config import Limits
from csasr.server.options import CallOptions, checked_id, split_phrases
from csasr.server.refusal import Refusal
from csasr.text.hotwords import MAX_LETTERS
from tests.conftest import ROOT


@pytest.mark.parametrize(
    "given",
    [
        ["gold loan", "खाता"],
        '["gold loan", "खाता"]',
        "gold loan, खाता",
        "\ufeffgold loan\r\n\r\nखाता\r\n",
        "gold loan;\u00a0खाता।",
    ],
)
def test_hotwords_are_a_list_however_they_are_given(given):
    assert CallOptions.among({"hotwords": given, "other": 1}).hotwords == ("gold loan", "खाता")


def test_a_number_keeps_its_comma_and_a_line_its_weight():
    assert split_phrases("plan 2,500, ..., card\nloan\t2\ta, b") == [
        "plan 2,500",
        "card",
        "loan\t2\ta, b",
    ]


@given(st.lists(st.sampled_from(["loan", "खाता", "branch,", "चाहिए।"]), max_size=80))
def test_prose_loses_no_word_and_fits_the_limit(words):
    phrases = split_phrases(" ".join(words))
    assert " ".join(phrases).split() == [word.rstrip(",।") for word in words]
    assert all(len(phrase) <= MAX_LETTERS for phrase in phrases)


def test_newer_options_replace_only_what_they_name():
    merged = CallOptions(graph="a", digits=True) | CallOptions(graph="b")
    assert (CallOptions(script="latin") | merged) == CallOptions(
        graph="b", digits=True, script="latin"
    )


@pytest.mark.parametrize("id", ["", "a\nb", "a b", "x" * 129, 5, "a\n"])
def test_an_id_cannot_forge_a_line_of_the_log(id):
    with pytest.raises(Refusal):
        checked_id(id)


def test_the_docs_have_every_limit_with_its_default():
    page = (ROOT / "docs" / "serving.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| ([\d.]+) \|", page, re.MULTILINE)
    assert {name: float(default) for name, default in rows} == dict(Limits())
