import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.lm.fields import FieldIndex, Fields
from csasr.lm.tree import ABSENT

words = st.binary(min_size=1, max_size=30).filter(lambda word: word.split() == [word])


@given(st.lists(st.sampled_from([b"a", b"\xa0", b"\0", b" ", b"\t", b"\n", b"\r", b"\f"])))
def test_splits_as_python_does(pieces):
    text = b"".join(pieces)
    fields = Fields.split(text)
    assert fields.tolist() == text.split()
    assert fields.per_line().tolist() == [len(line.split()) for line in text.split(b"\n")]


@given(st.lists(st.floats().map(repr) | st.text("-+.0123456789e", min_size=1, max_size=30)))
def test_numbers_are_pythons(texts):
    for text, found in zip(texts, Fields.split(" ".join(texts).encode()).numbers(), strict=True):
        try:
            expected = float(text)
        except ValueError:
            expected = math.nan
        assert found == pytest.approx(expected, rel=1e-12, nan_ok=True)


@given(st.lists(words, min_size=1, unique=True), st.lists(words))
def test_index_is_a_dict(known, others):
    ids = {word: index for index, word in enumerate(known)}
    asked = [*known, *others, *(word + b"\0" for word in known)]
    found = FieldIndex(ids).look_up(Fields.split(b"\n".join(asked)))
    assert found.tolist() == [ids.get(word, ABSENT) for word in asked]
