import sys

import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("csasr.rescoring.score_cache.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path / "cache"
