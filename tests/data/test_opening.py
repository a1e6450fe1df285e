import gzip
import shutil
import tracemalloc

import pytest

from csasr.data.cuts import read_cuts
from csasr.data.opening import open_cuts
from csasr.errors import CsasrError


def test_cuts_are_not_held_in_memory(tiny_run, tmp_path):
    folder = shutil.copytree(tiny_run.work / "data" / "cuts", tmp_path / "cuts")
    manifest, dev, peaks = folder / "cuts_dev.jsonl.gz", list(read_cuts(folder, "dev")), []
    lines = gzip.decompress(manifest.read_bytes())
    for copies in 100, 300:
        manifest.write_bytes(gzip.compress(copies * lines, 1))
        tracemalloc.start()
        with open_cuts(folder, "dev") as cuts:
            same = sum(cut.id == dev[at % len(dev)].id for at, cut in enumerate(cuts))
            assert len(cuts) == same == copies * len(dev)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_another_rate_is_refused_before_any_cut(tiny_run):
    opening = open_cuts(tiny_run.work / "data" / "cuts", "dev", rate=16000)
    with pytest.raises(CsasrError, match="--sample-rate 16000"), opening:
        pass
