from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

from csasr.graph.cache import MOST_GRAPHS, cached_graph
from tests.graph.cases import TOKENS, small_graph


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "lm").write_text("one")
    return tmp_path / "lm"


def builds(source):
    build = Mock(side_effect=small_graph)
    graph = cached_graph([source], TOKENS, build)
    np.testing.assert_equal(graph.fst, small_graph().fst)
    return build.call_count


def test_a_graph_is_built_once_for_each_content(source):
    assert [builds(source), builds(source)] == [1, 0]
    source.write_text("two")
    assert builds(source) == 1
    source.write_text("one")
    assert builds(source.rename(source.with_name("moved"))) == 0


def test_a_damaged_graph_is_built_again(source):
    builds(source)
    next(source.parent.rglob("HLG.fst")).write_bytes(b"cut")
    assert [builds(source), builds(source)] == [1, 0]


def test_a_cache_that_cannot_be_written_fails_nothing(source):
    (source.parent / "cache").write_text("a file")
    assert [builds(source), builds(source)] == [1, 1]


def test_several_at_once_leave_one_whole_graph(source):
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(builds, [source] * 4)) >= 1
    assert builds(source) == 0
    assert len(list((source.parent / "cache/csasr/graphs").iterdir())) == 1


def test_the_oldest_graphs_go(source):
    for number in range(MOST_GRAPHS + 3):
        source.write_text(str(number))
        builds(source)
    assert len(list(source.parent.rglob("HLG.fst"))) == MOST_GRAPHS
    assert builds(source) == 0
