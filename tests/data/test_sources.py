import json
from pathlib import Path

import pytest

from csasr.data.entries import Command
from csasr.data.sources import find_sets, read_source
from csasr.errors import CsasrError


def causes(listing):
    return [(Path(problem.id).name, problem.cause) for problem in listing.problems]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("t.csv", ["audio,text,start,end", 'wav/a.wav,"हाँ, ""ok""",1.5,62']),
        ("t.csv", ["\ufeffAudio, Text ,START,End\r", "", 'wav\\a.wav, "हाँ,\r', '""ok""",1.5,62\r']),
        ("t.csv", ["sep=;", "path;sentence;Start (s);end;", 'wav/a.wav;हाँ, "ok";1,5;62;', ";;;;"]),
        (
            "t.tsv",
            ["Calls", "audio\ttext\tstart\tend", './wav/a.wav\tहाँ,\xa0"ok"\t0:01.5\t00:01:02'],
        ),
        ("t.TSV", ["audio\ttext\tstart\tend", '"wav/a.wav"\t"हाँ, ""ok"""\t1.5\t62']),
        ("t.jsonl", ['{"audio": "wav/a.wav", "text": "हाँ, \\"ok\\"", "start": 1.5, "end": "62"}']),
        (
            "t.json",
            ['{"wav_path":"wav/a.wav", "text":"हाँ, \\"ok\\"", "offset":1.5, "duration":60.5}'],
        ),
        (
            "t.json",
            ["[", '{"audio": "wav/a.wav", "text": "हाँ, \\"ok\\"",', '"start":1.5,"end":62}]'],
        ),
    ],
)
def test_tables_as_people_save_them(tmp_path, write, name, lines):
    listing = read_source(write(name, *lines))
    (entry,) = listing.entries
    assert (entry.id, entry.audio, entry.text) == ("a-00001500", tmp_path / "wav/a.wav", 'हाँ, "ok"')
    assert (entry.recording, entry.start, entry.end, listing.problems) == ("wav/a.wav", 1.5, 62, [])


def test_a_bare_quote_in_a_tsv_file_swallows_nothing(write):
    path = write("t.tsv", "audio\ttext", 'a.wav\t"haan ji', 'b.wav\t"ok" bola "ok"', 'c.wav\t5"')
    assert [e.text for e in read_source(path).entries] == ['"haan ji', '"ok" bola "ok"', '5"']


def test_bad_rows_are_reported_and_the_rest_is_read(write):
    rows = ["a.wav,,,ok", "b.wav,soon,,ok", "c.wav,,up,ok", "d.wav,,,yes, ok", ",,,ok", "e.wav"]
    listing = read_source(write("t.csv", "audio,start,channel,text", *rows, "f.wav,,B,"))
    assert [(e.id, e.text, e.channel) for e in listing.entries] == [
        ("a", "ok", None),
        ("f-1", "", 1),
    ]
    assert sorted(causes(listing)) == [(f"t.csv:{line}", "malformed line") for line in range(3, 8)]


def test_bad_json_lines_are_reported_and_the_rest_is_read(write):
    good = {"audio": "a.wav", "text": "ok", "speaker": 0, "words": [{"word": "ok", "start": 0}]}
    bad = [
        good | {"words": ["ok"]},
        good | {"audio": {}},
        good | {"start": None, "end": 2},
        good | {"start": float("nan")},
        7,
    ]
    listing = read_source(write("t.jsonl", '{"audio": ', *map(json.dumps, [good, *bad])))
    assert [(entry.speaker, entry.words) for entry in listing.entries] == [("0", good["words"])]
    assert len(listing.problems) == 6


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "It is empty"),
        (["a.wav,hello"], "no header names the columns 'audio' and 'text'"),
        (["audio,text", 'a.wav,"open', "b.wav,ok"], "t.csv:2: not valid CSV"),
        (["audio,text,Text", "a.wav,x,y"], "two columns are called 'text'"),
        (["audio,text,start_ms,end_ms", "a.wav,x,0,900"], "unknown column 'start_ms'"),
        (["audio,text,channel", "a.wav,x,1", "a.wav,y,2"], "Count from 0"),
    ],
)
def test_ambiguous_tables_are_refused(write, lines, message):
    with pytest.raises(CsasrError, match=message):
        read_source(write("t.csv", *lines))


def test_namesakes_get_different_ids(write):
    path = write("t.csv", "audio,text", "1/agent.wav,a", "2/agent.wav,b", "2/the caller.wav,c")
    assert [e.id for e in read_source(path).entries] == ["1_agent.wav", "2_agent.wav", "the_caller"]


@pytest.mark.parametrize(
    ("written", "actual"),
    [
        ("./wav/a.wav", "egs/data/train/wav/a.wav"),
        ("a.wav", "egs/data/a.wav"),
        ("download/my call.wav", "egs/download/my call.wav"),
        ("wav/a.wav", "elsewhere/wav/a.wav"),
        ("~/a.wav", "home/a.wav"),
    ],
)
def test_kaldi_paths_are_found(tmp_path, write, monkeypatch, written, actual):
    monkeypatch.chdir(write("elsewhere/file").parent)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write("egs/data/train/wav.scp", f"u1\t{written} ")
    folder = write("egs/data/train/text", "u1 haan").parent
    audio = write(actual)
    assert read_source(folder).entries[0].audio == audio


def test_kaldi_tables_are_joined_and_their_gaps_reported(tmp_path, write):
    write("wav.scp", "r1 a.wav", "r2 flac -dc b.flac |")
    write("text", "u1 हाँ  ji", "u1 again", "u2", "", "u3 x", "u4 x", "u5 x")
    write("segments", "u1 r1 0.5 -1", "u1 r1 2 3", "u2 r2 0 2 1", "u4 r9 0 1", "u5 r1", "u6 r1 0 1")
    write("utt2spk", "u1 s1", "u2 u2")
    listing = read_source(tmp_path)
    assert [(e.text, e.audio, e.speaker, e.channel, e.start, e.end) for e in listing.entries] == [
        ("हाँ ji", tmp_path / "a.wav", "s1", None, 0.5, None),
        ("", Command("flac -dc b.flac"), None, 1, 0, 2),
    ]
    assert causes(listing) == [
        ("u1", "duplicate id"),
        ("u3", "missing audio"),
        ("u4", "missing audio"),
        ("u5", "malformed line"),
        ("u6", "missing transcript"),
    ]


@pytest.mark.parametrize(
    ("files", "sets"),
    [
        (["wav.scp", "split2/wav.scp"], {"train": "."}),
        (["utts.tsv", "config.json", "audio/a.wav"], {"train": "utts.tsv"}),
        (
            ["train.jsonl", "valid.tsv", "speakers.csv"],
            {"train": "train.jsonl", "dev": "valid.tsv"},
        ),
        (
            ["train_100h/wav.scp", "test/utts.csv", "calls/wav.scp", "lang/words.txt"],
            {"train": "train_100h", "test": "test", "calls": "calls"},
        ),
        (["test_a.csv", "test_b.csv"], {"test_a": "test_a.csv", "test_b": "test_b.csv"}),
        (
            ["x_cuts_train.jsonl.gz", "x_supervisions_train.jsonl.gz", "x_supervisions_dev.json"],
            {"train": "x_cuts_train.jsonl.gz", "dev": "x_supervisions_dev.json"},
        ),
        (["recordings.jsonl.gz", "supervisions.jsonl.gz"], {"train": "supervisions.jsonl.gz"}),
    ],
)
def test_sets_are_found_in_a_folder(tmp_path, write, files, sets):
    for name in files:
        write(name)
    assert find_sets(tmp_path) == {name: tmp_path / path for name, path in sets.items()}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a.wav"], "no corpus found"),
        (["monday.csv", "tuesday.csv"], "several tables"),
        (["train.csv", "train.tsv"], "both the set 'train'"),
    ],
)
def test_unclear_folders_are_refused(tmp_path, write, files, message):
    for name in files:
        write(name)
    with pytest.raises(CsasrError, match=message):
        find_sets(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("calls.csv", "id,audio\na,a.wav\n"),
        ("calls.jsonl", '{"id": "a", "audio": "a.wav"}\n'),
        ("wav.scp", "a a.wav\n"),
    ],
)
def test_audio_to_decode_needs_no_text(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    listing = read_source(tmp_path / name, needs_text=False)
    assert ([(e.id, e.text) for e in listing.entries], listing.problems) == ([("a", "")], [])
