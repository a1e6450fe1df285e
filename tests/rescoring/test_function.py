import math
from dataclasses import replace

import pytest

from csasr.errors import CsasrError
from csasr.graph.scales import Scales
from csasr.rescoring.function import FunctionRescorer
from csasr.rescoring.turns import rescore
from tests.lattice.cases import best_totals, random_lattice, sausage

LATTICES = {f"call{n % 2}-{n}": random_lattice(n) for n in range(20)}


class Length:
    def __init__(self):
        self.seen = []

    def __call__(self, batch):
        self.seen += batch
        return [len(candidate.text) / 4 for candidate in batch]


def run(function, **options):
    results = rescore(LATTICES, FunctionRescorer(function, "length", **options))
    return {id: best_totals(lattice) for id, lattice in results}


def test_each_hypothesis_gains_its_score_at_its_weight():
    for id, lattice in rescore(LATTICES, FunctionRescorer(Length(), "length", n=5)):
        before = list(best_totals(LATTICES[id]).items())[:5]
        weighted = replace(lattice, scales=Scales(0.7, 0.5, {"length": 2}))
        assert best_totals(weighted) == pytest.approx({t: x + len(t) / 2 for t, x in before})


def test_context_is_the_earlier_utterances_of_the_same_call():
    lattices = {id: sausage({id: 0}) for id in ("a-1", "b-1", "a-2", "a-3", "a-4")}
    for calls, expected in (
        (None, [(), (), ("a-1",), ("a-1", "a-2"), ("a-2", "a-3")]),
        ({"b-1": "x", "a-4": "x"}, [(), (), (), (), ("b-1",)]),
    ):
        function = Length()
        list(rescore(lattices, FunctionRescorer(function), calls=calls))
        assert [(c.id, c.context) for c in function.seen] == [*zip(lattices, expected, strict=True)]


def test_only_what_is_not_cached_is_computed():
    first, shorter, longer, other = (Length() for _ in range(4))
    run(first, n=4, version="1")
    assert run(shorter, n=2, version="1") == run(Length(), n=2)
    assert run(longer, n=6, version="1") == run(other, n=6, version="2")
    assert not shorter.seen
    assert len(first.seen) + len(longer.seen) == len(other.seen)


def test_a_damaged_or_unwritable_cache_fails_nothing(own_cache):
    expected = run(Length(), version="1")
    [file] = own_cache.iterdir()
    file.write_bytes(b"junk" * 1000)
    assert run(Length(), version="1") == expected
    again = Length()
    assert (run(again, version="1"), again.seen) == (expected, [])
    file.unlink()
    own_cache.rmdir()
    own_cache.touch()
    assert run(Length(), version="1") == expected


def test_the_cache_is_bounded(own_cache, monkeypatch):
    def size():
        return sum(file.stat().st_size for file in own_cache.iterdir())

    run(Length(), n=20, version="first")
    one_run = size()
    monkeypatch.setattr("csasr.rescoring.score_cache.MAX_BYTES", one_run)
    for version in range(10):
        run(Length(), n=20, version=str(version))
    assert size() < 3 * one_run


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "returned None for 2"),
        ([1.0], "1 values for 2"),
        ([1.0, math.nan], "nan for 'lone' of 'u'"),
        ([-math.inf, 0], "finite"),
        (["1", "2"], "finite"),
        ({0: -1.0, 1: -2.0}, "Return a list"),
        ({-1.0, -2.0}, "Return a list"),
    ],
)
def test_a_bad_result_is_named(result, message):
    with pytest.raises(CsasrError, match=message):
        list(rescore({"u": sausage({"loan": 0, "lone": -1})}, FunctionRescorer(lambda _: result)))


@pytest.mark.parametrize("name", ["am", "lm", "hotword"])
def test_a_function_cannot_overwrite_a_score_of_the_search(name):
    with pytest.raises(CsasrError, match="Rename"):
        FunctionRescorer(Length(), name)
