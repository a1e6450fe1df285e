import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from csasr.data import source_files as module
from csasr.data.source_files import source_files
from csasr.recipe.fingerprint import file_stats

TABLE = "audio,text\na.wav,x\ngone.wav,y"
KALDI = {"k/wav.scp": "a a.wav\nb b.wav", "k/text": "a x\nb y", "k/a.wav": "", "k/b.wav": ""}
CALLS = {"t/1/a.csv": "call,text\na,x\nb,y", "t/2/notes": "", "audio/june/a.wav": ""}
CALLS |= {"l.yaml": "tables: t/**/*.csv\naudio_dir: audio"}
RECORDING = {"id": "a", "sources": [{"type": "file", "channels": [0], "source": "a.wav"}]}
CUT = json.dumps(
    {"id": "a", "recording": RECORDING, "supervisions": [{"start": 0, "duration": 1, "text": "x"}]}
)


@pytest.fixture
def reads(tmp_path, monkeypatch):
    """The sources that have been read, when every list is worth caching."""
    real, sources = module.read_source, []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(module, "_WORTH_CACHING", 0)
    monkeypatch.setattr(module, "read_source", lambda path: sources.append(path) or real(path))
    (tmp_path / "corpus").mkdir()
    monkeypatch.chdir(tmp_path / "corpus")
    return sources


def save(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Path(name).unlink()
        else:
            Path(name).write_text(text + "\n")


def save_long_ago(files):
    save(files)
    for path in Path().rglob("*"):
        os.utime(path, (1, 1))


def stats(source):
    return file_stats(source_files(Path(source)))


def test_files_are_listed_without_slow_imports(tmp_path, write):
    files = [
        write("dev.csv", TABLE),
        write("a.wav"),
        tmp_path / "gone.wav",
        write("train/wav.scp", "u b.wav"),
        write("train/text", "u x"),
        write("train/b.wav"),
    ]
    assert list(source_files(tmp_path)) == list(map(str, files))
    code = (
        "import sys, pathlib, csasr.data.prepare, csasr.data.source_files as own;"
        "list(own.source_files(pathlib.Path(sys.argv[1])));"
        "sys.exit(bool({'lhotse', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == 0


@pytest.mark.parametrize(
    ("source", "files", "change"),
    [
        ("t.csv", {"t.csv": TABLE, "a.wav": ""}, {"a.wav": "longer"}),
        ("t.csv", {"t.csv": TABLE, "a.wav": ""}, {"a.wav": None}),
        ("t.csv", {"t.csv": TABLE, "a.wav": ""}, {"gone.wav": ""}),
        ("t.csv", {"t.csv": TABLE, "b.wav": ""}, {"t.csv": TABLE.replace("a.wav", "b.wav")}),
        ("t/t.csv", {"t/t.csv": TABLE, "a.wav": ""}, {"t/a.wav": "nearer"}),
        ("t/cuts.jsonl", {"t/cuts.jsonl": CUT}, {"a.wav": ""}),
        ("c", {"c/train.csv": TABLE}, {"c/dev.csv": TABLE}),
        ("c", {"c/train/a.csv": TABLE}, {"c/train/train.csv": TABLE}),
        ("k", KALDI, {"k/segments": "a a 0 1"}),
        ("l.yaml", CALLS, {"audio/june/b.mp3": ""}),
        ("l.yaml", CALLS, {"t/2/b.csv": "call,text\na,z"}),
        ("l.yaml", CALLS, {"t/3/b.csv": "call,text\na,z"}),
    ],
)
def test_a_corpus_is_read_once_and_any_change_is_noticed(source, files, change, reads, monkeypatch):
    save_long_ago(files)
    before = stats(source)
    save({"notes.txt": "beside it"})
    assert (stats(source), len(reads)) == (before, 1)
    save(change)
    after = stats(source)
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)  # Which can be neither read nor written.
    assert before != after == stats(source)


def test_a_damaged_list_is_made_again(reads, tmp_path):
    save_long_ago(KALDI)
    before = stats("k")
    [cached] = tmp_path.glob("cache/csasr/corpora/*")
    os.truncate(cached, cached.stat().st_size - 12)
    assert (stats("k"), stats("k"), len(reads)) == (before, before, 2)


def test_a_table_that_changes_while_it_is_read_is_not_cached(reads):
    save({"t.csv": TABLE})
    os.utime("t.csv", (2**32, 2**32))
    assert (stats("t.csv") == stats("t.csv"), len(reads)) == (True, 2)
