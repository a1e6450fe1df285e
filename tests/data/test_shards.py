import json
import shutil

import numpy as np
import pytest
import soundfile
from lhotse import CutSet

from csasr.data import shards
from csasr.data.config import PrepareConfig
from csasr.data.cut_table import CutTable
from csasr.data.cuts import load_samples, read_cuts
from csasr.data.prepare import prepare
from csasr.data.sources import find_sets
from csasr.errors import CsasrError

WHOLE = PrepareConfig(dev_fraction=0, test_fraction=0)
IDS = ["a", "call.2/part#1", "खाता", "x" * 150, "e"]


def contents(cuts, load=load_samples):
    return [(cut.id, cut.supervisions[0].text, load(cut).ravel().tolist()) for cut in cuts]


@pytest.fixture
def table(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for number, id in enumerate(IDS):
        soundfile.write(tmp_path / f"{number}.wav", rng.uniform(-0.5, 0.5, 2026 + number), 8000)
        rows.append(json.dumps({"id": id, "audio": f"{number}.wav", "text": f"मेरा {number}"}))
    (tmp_path / "calls.jsonl").write_text("\n".join(rows))
    return tmp_path / "calls.jsonl"


@pytest.fixture
def plain(table, tmp_path):
    prepare({"train": table}, tmp_path / "plain", WHOLE)
    return read_cuts(tmp_path / "plain", "train")


def test_shards_hold_the_same_cuts_for_us_and_for_lhotse(table, plain, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_CUTS_IN_A_SHARD", 2)
    prepare({"train": table}, tmp_path / "made", WHOLE.model_copy(update={"shards": True}))
    packed = shutil.move(tmp_path / "made", tmp_path / "moved #1")
    assert not list(packed.rglob("*.wav"))
    assert len(list(packed.rglob("*.tar"))) == 3
    assert contents(read_cuts(packed, "train")) == contents(plain)
    assert contents(CutTable(packed, "train")) == contents(plain)
    theirs = CutSet.from_shar(in_dir=packed / "audio" / "train")
    assert contents(theirs, lambda cut: cut.load_audio()) == contents(plain)

    last = packed / "audio" / "train" / "recording.000002.tar"
    last.write_bytes(last.read_bytes()[:2000])
    with pytest.raises(CsasrError, match="cannot be read"):
        load_samples(CutTable(packed, "train")[4])


@pytest.mark.parametrize("format", ["wav", "flac"])
def test_lhotses_shards_are_a_corpus(plain, tmp_path, format):
    (folder := tmp_path / "corpus" / "train").mkdir(parents=True)
    plain.to_shar(folder, {"recording": format}, shard_size=3)
    assert find_sets(folder.parent) == find_sets(folder) == {"train": folder}
    prepare({"train": folder}, tmp_path / "again", WHOLE)
    assert contents(read_cuts(tmp_path / "again", "train")) == contents(plain)

    last = folder / "recording.000001.tar"
    last.write_bytes(last.read_bytes()[:9000])
    report = prepare({"train": folder}, tmp_path / "short", WHOLE)
    assert [(problem.id, problem.cause) for problem in report.dropped] == [("e", "missing audio")]
    last.unlink()
    with pytest.raises(CsasrError, match=r"recording\.000001\.tar cannot be read"):
        prepare({"train": folder}, tmp_path / "shorter", WHOLE)
