import gzip
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import lhotse
import numpy as np
import pytest
import soundfile
from lhotse import AudioSource, CutSet, Recording, RecordingSet, SupervisionSegment, SupervisionSet

from csasr.data import segments
from csasr.data.config import PrepareConfig
from csasr.data.cuts import load_samples, read_cuts, set_names
from csasr.data.prepare import prepare
from csasr.errors import CsasrError


@pytest.fixture
def run(tmp_path):
    """Prepare one source without a split. Return its samples by id, and the report."""

    def run(source, **settings):
        config = PrepareConfig(dev_fraction=0, test_fraction=0, **settings)
        report = prepare({"train": source}, tmp_path / "out", config)
        return {cut.id: load_samples(cut) for cut in read_cuts(tmp_path / "out", "train")}, report

    return run


def causes(problems):
    return {problem.id: problem.cause for problem in problems}


def test_cuts_are_valid_lhotse_and_survive_a_move(tmp_path, record, write, monkeypatch):
    call = record("call.flac", 3, channels=2)
    words = [{"word": "हाँ", "lang": "hi", "start": 0.1, "end": 0.4}]
    row = {"id": "../a/1", "audio": "call.flac", "text": "हाँ, OK!", "speaker": "s", "words": words}
    write("t.jsonl", json.dumps(row | {"channel": 1, "start": 1, "end": 2.5}))
    monkeypatch.chdir(tmp_path)
    prepare({"calls": tmp_path / "t.jsonl"}, tmp_path / "out", PrepareConfig())
    lhotse.validate(lhotse.load_manifest(tmp_path / "out/cuts_calls.jsonl.gz"), read_data=True)
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    (cut,) = read_cuts(moved.relative_to(tmp_path), "calls")
    monkeypatch.chdir("/")
    (supervision,) = cut.supervisions
    assert (cut.id, supervision.text, supervision.speaker) == ("../a/1", "हाँ, OK!", "s")
    assert supervision.custom["words"] == words
    np.testing.assert_array_equal(cut.load_audio(), call[1:, 8000:20000])
    np.testing.assert_array_equal(load_samples(cut), call[1, 8000:20000])
    with pytest.raises(CsasrError, match=r"no set 'dev'\. Its sets are: calls"):
        read_cuts(moved, "dev")


def test_every_fault_is_reported_and_stops_nothing(tmp_path, record, write, run):
    call = record("a.wav", 5)[0]
    write("broken.wav", "not audio")
    soundfile.write(tmp_path / "zero.wav", np.zeros(8000), 8000)
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), 8000)
    rows = {
        "ok,a.wav,4,-1,,haan [zzz] ji [zzz]": None,
        "ok,a.wav,0,1,,again": "duplicate id",
        "over,a.wav,4.5,5.3,,haan": None,
        "blank,a.wav,0,1,,[noise]": None,
        "mumble,a.wav,0,1,,haan <unintelligible>": None,
        "rushed,a.wav,0,0.2,,ek do teen char": None,
        "far,a.wav,4,9,,x": "past the recording's end",
        "late,a.wav,5.1,5.5,,x": "past the recording's end",
        "backwards,a.wav,2,1,,x": "impossible times",
        "short,a.wav,1,1.01,,x": "too short",
        "long,a.wav,,,,x": "too long",
        "third,a.wav,0,1,2,x": "no such channel",
        "gone,gone.wav,,,,x": "missing audio",
        "broken,broken.wav,,,,x": "unreadable audio",
        "zero,zero.wav,,,,x": "silent audio",
        "empty,empty.wav,,,,x": "empty audio",
    }
    cuts, report = run(write("t.csv", "id,audio,start,end,channel,text", *rows), max_duration=4)
    assert list(cuts) == ["ok", "over", "blank", "mumble", "rushed"]
    np.testing.assert_array_equal(cuts["over"], call[36000:])
    assert causes(report.dropped) == {row.split(",")[0]: c for row, c in rows.items() if c}
    assert causes(report.flagged) == {
        "over": "trimmed",
        "blank": "empty transcript",
        "mumble": "unintelligible speech",
        "rushed": "too many words",
    }
    saved = json.loads((tmp_path / "out/report.json").read_text(encoding="utf-8"))
    assert saved["unknown_tags"] == {"[zzz]": 2}
    assert sum(cause["count"] for cause in saved["dropped"].values()) + len(cuts) == len(rows)
    assert "Dropped 2, past the recording's end: far, late" in report.summary()


def test_stereo_without_a_channel_is_never_mixed(tmp_path, record, write, run):
    left, right = record("two.wav", channels=2)
    soundfile.write(tmp_path / "same.wav", np.stack([left, left], 1), 8000, "FLOAT")
    soundfile.write(tmp_path / "one.wav", np.stack([0 * left, right], 1), 8000, "FLOAT")
    table = write("t.csv", "audio,text", "two.wav,x", "same.wav,x", "one.wav,x")
    cuts, report = run(table)
    np.testing.assert_equal(cuts, {"same": left, "one": right})
    assert causes(report.dropped) == {"two": "no channel given"}
    np.testing.assert_equal(run(table, channel=1)[0], {"two": right, "same": left, "one": right})


def test_a_recording_is_decoded_once(record, write, run, monkeypatch):
    calls = {name: record(f"{name}.wav", 4)[0] for name in "ab"}
    rows = [f"{name}{n},{name}.wav,{n},{n + 1},x" for n in range(4) for name in "ab"]
    decoded, read_audio = [], segments.read_audio
    monkeypatch.setattr(
        segments, "read_audio", lambda p, _: decoded.append(p.name) or read_audio(p)
    )
    cuts, _ = run(write("t.csv", "id,audio,start,end,text", *rows))
    assert decoded == ["a.wav", "b.wav"]
    np.testing.assert_array_equal(np.concatenate([cuts[f"b{n}"] for n in range(4)]), calls["b"])


def test_shell_pipes_run_only_when_allowed(tmp_path, record, write, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    audio = record("a.wav")[0]
    write("data/wav.scp", "file a.wav", "pipe touch ran; cat a.wav |", "bad cat gone.wav |")
    folder = write("data/text", "file x", "pipe x", "bad x").parent
    _, report = run(folder)
    assert causes(report.dropped) == dict.fromkeys(["pipe", "bad"], "command or URL not allowed")
    assert not (tmp_path / "ran").exists()
    cuts, report = run(folder, allow_commands=True)
    np.testing.assert_equal(cuts, {"file": audio, "pipe": audio})
    assert causes(report.dropped) == {"bad": "command failed"}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_lhotse_commands_and_urls_are_used_only_when_allowed(tmp_path, record, run, server):
    audio = record("a.wav")[0]
    sources = {
        "command": AudioSource("command", [0], f"cat '{tmp_path}/a.wav'"),
        "url": AudioSource("url", [0], f"{server}/a.wav"),
        "gone": AudioSource("url", [0], f"{server}/gone.wav"),
    }
    recordings = [Recording(name, [source], 8000, 8000, 1.0) for name, source in sources.items()]
    supervisions = [SupervisionSegment(name, name, 0, 1.0, text="x") for name in sources]
    RecordingSet.from_recordings(recordings).to_file(tmp_path / "recordings.jsonl")
    SupervisionSet.from_segments(supervisions).to_file(tmp_path / "supervisions.jsonl")
    with pytest.raises(CsasrError, match="Dropped 3, command or URL not allowed"):
        run(tmp_path)
    cuts, report = run(tmp_path / "recordings.jsonl", allow_commands=True)
    np.testing.assert_equal(cuts, {"command": audio, "url": audio})
    assert causes(report.dropped) == {"gone": "download failed"}


@pytest.mark.parametrize("name", ["supervisions.json", "cuts.jsonl.gz", "trimmed.jsonl"])
def test_lhotse_manifests_give_what_lhotse_loads(tmp_path, record, run, name):
    for file, channels in [("stereo.wav", 2), ("in.wav", 1), ("out.wav", 1)]:
        record(file, 3, channels)
    legs = [AudioSource("file", [n], f"{tmp_path}/{f}.wav") for n, f in enumerate(["in", "out"])]
    recordings = RecordingSet.from_recordings(
        [Recording.from_file(tmp_path / "stereo.wav"), Recording("legs", legs, 8000, 24000, 3.0)]
    )
    supervisions = SupervisionSet.from_segments(
        SupervisionSegment(f"{call}{n}", call, 0.5 + n, 1.0, channel=n, text="x")
        for call in ("stereo", "legs")
        for n in (0, 1)
    )
    whole = CutSet.from_manifests(recordings, supervisions)
    trimmed = whole.trim_to_supervisions(keep_overlapping=False).to_eager()
    recordings.to_file(tmp_path / "recordings.json")
    supervisions.to_file(tmp_path / "supervisions.json")
    whole.to_file(tmp_path / "cuts.jsonl.gz")
    trimmed.to_file(tmp_path / "trimmed.jsonl")
    cuts, _ = run(tmp_path / name)
    assert len(cuts) == 4
    np.testing.assert_equal(cuts, {cut.id: cut.load_audio()[0] for cut in trimmed})


def test_lhotse_cuts_that_cannot_be_used_are_reported(tmp_path, record, write, run):
    record("a.wav")
    bare = Recording.from_file(tmp_path / "a.wav").to_cut().with_id("bare")
    cut = bare.with_id("ok")
    cut.supervisions = [SupervisionSegment("s", "a", 0, 1.0, text="x")]
    others = [bare, cut.perturb_speed(1.1), cut.pad(2).with_id("padded")]
    items = [item.to_dict() for item in (cut.resample(16000), *others)]
    items.append(cut.to_dict() | {"id": "odd", "recording": {"id": "a"}})
    cuts, report = run(write("cuts.jsonl", *map(json.dumps, items)))
    assert list(cuts) == ["ok"]
    assert causes(report.dropped) == {
        "bare": "missing transcript",
        "ok_sp1.1": "already augmented",
        "padded": "already augmented",
        "odd": "malformed line",
    }


def test_only_missing_sets_are_split_from_train(tmp_path, record, write):
    record("a.wav", 12)
    rows = [f"a.wav,{n},{n + 1},s{n % 4},x" for n in range(12)]
    train = write("train.csv", "audio,start,end,speaker,text", *rows)
    test = write("test.csv", "id,audio,start,end,text", "seen,a.wav,0,1,x")
    report = prepare({"train": train, "test": test}, tmp_path / "out", PrepareConfig())
    sets = {name: read_cuts(tmp_path / "out", name) for name in set_names(tmp_path / "out")}
    assert {name: len(cuts) for name, cuts in sets.items()} == {"train": 9, "dev": 3, "test": 1}
    assert not sets["train"].speakers & sets["dev"].speakers
    assert causes(report.flagged) == {"seen": "also in train"}


def test_a_failure_leaves_the_earlier_output_whole(tmp_path, record, write, run):
    audio = record("a.wav")[0]
    run(write("good.csv", "audio,text", "a.wav,x"))
    bad = write("bad.csv", "audio,text", "gone.wav,x")
    files = sorted(tmp_path.rglob("*"))
    with pytest.raises(CsasrError, match=r"bad\.csv: no usable utterance.\nDropped 1, missing"):
        prepare({"train": tmp_path / "good.csv", "dev": bad}, tmp_path / "out", PrepareConfig())
    assert sorted(tmp_path.rglob("*")) == files
    np.testing.assert_array_equal(load_samples(read_cuts(tmp_path / "out", "train")["a"]), audio)


def test_users_files_are_never_replaced(tmp_path, record, write, run):
    record("a.wav")
    table, mine = write("t.csv", "audio,text", "a.wav,x"), write("out/report.json", "{}")
    with pytest.raises(CsasrError, match="holds other files"):
        run(table)
    mine.unlink()
    run(table)
    with pytest.raises(CsasrError, match="is part of the corpus"):
        run(tmp_path / "out")
    write("out/notes.txt")
    with pytest.raises(CsasrError, match=r"notes\.txt would be lost"):
        run(table)


def test_fewer_hours_of_train_are_a_part_of_more(tmp_path, run, record, write):
    record("call.flac", 30)
    rows = [
        {"id": f"u{n}", "audio": "call.flac", "text": "ok", "start": n, "end": n + 1}
        for n in range(30)
    ]
    write("t.jsonl", "\n".join(map(json.dumps, rows)))
    few, _ = run(tmp_path / "t.jsonl", train_hours=4.5 / 3600)
    assert len(list((tmp_path / "out").rglob("*.wav"))) == len(few) == 5
    more, _ = run(tmp_path / "t.jsonl", train_hours=11.5 / 3600)
    assert len(more) == 12 and few.keys() < more.keys()
    everything, report = run(tmp_path / "t.jsonl", train_hours=1)
    assert len(everything) == 30 and "not the 1 of train_hours" in report.warnings[0]


def test_snr_and_codec_reach_the_cuts(tmp_path, record, write, run):
    record("a.wav")
    rows = "a;a.wav;ok;-2,5 dB; GSM ", "b;a.wav;ok;0;", "c;a.wav;ok;n/a;"
    run(write("t.csv", "id;audio;text;SNR;Codec", *rows))
    known = [cut.supervisions[0].custom for cut in read_cuts(tmp_path / "out", "train")]
    conditions = [(own.get("snr_db"), own.get("codec")) for own in known]
    assert conditions == [(-2.5, "GSM"), (0, None), (None, None)]


def test_a_strangers_prepared_folder_runs_no_command(tmp_path, record, write, run):
    record("a.wav")
    run(write("t.csv", "audio,text", "a.wav,x"))
    manifest = tmp_path / "out/cuts_train.jsonl.gz"
    cut = json.loads(gzip.decompress(manifest.read_bytes()))
    cut["recording"]["sources"][0] |= {"type": "command", "source": "audio/0/0.wav"}
    manifest.write_bytes(gzip.compress(json.dumps(cut).encode()))
    assert read_cuts(tmp_path / "out", "train")[0].load_audio().shape == (1, 8000)


def test_a_file_that_was_cut_short_is_not_paired_with_its_whole_text(tmp_path, record, write, run):
    record("a.wav", 2)
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes()[:20_000])
    cuts, report = run(
        write("t.csv", "id,audio,start,end,text", "all,a.wav,,,x", "part,a.wav,0,1,x")
    )
    assert (list(cuts), causes(report.dropped)) == (["part"], {"all": "damaged audio"})
