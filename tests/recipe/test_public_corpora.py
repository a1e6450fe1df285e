"""The scripts of local/, on small archives with the layouts of the real ones."""

import io
import json
import re
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from random import Random

import numpy as np
import pytest
import soundfile

from csasr.audio.reading import resample
from csasr.cli.main import main
from csasr.data.cuts import read_cuts
from csasr.data.sources import read_source
from csasr.errors import CsasrError
from csasr.recipe.config_file import load_config
from csasr.recipe.runner import run_recipe
from csasr.recipe.work_dir import WorkDir
from tests.tiny_recipe import WORDS, say

ROOT = Path(__file__).parents[2]
CONF = ROOT / "egs" / "hinglish_8k" / "conf"
BODY = Random(0).randbytes(50_000)


@pytest.fixture
def archives(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "local")
    import archives

    monkeypatch.setattr(archives, "WAITS", (0, 0))
    return archives


@pytest.fixture
def server():
    """It has `files`, hangs up after `limit` bytes, and notes where each request starts."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(re.search(r"\d+", self.headers["Range"])[0])
            own.starts.append(start)
            body, start = own.files.get(self.path), start * own.resumes
            if body is None or start >= len(body):
                return self.send_error(404 if body is None else 416)
            self.send_response(206 if own.resumes else 200)
            self.send_header("Content-Length", len(body) - start)
            self.end_headers()
            self.wfile.write(body[start:][: own.limit])
            return None

    with HTTPServer(("127.0.0.1", 0), Handler) as own:
        own.files, own.starts, own.limit, own.resumes = {"/a": BODY}, [], None, True
        own.url = f"http://127.0.0.1:{own.server_port}"
        threading.Thread(target=own.serve_forever, args=[0.01]).start()
        yield own
        own.shutdown()


def pack(path, members):
    """A member is text, bytes, or a `TarInfo` without content."""
    with tarfile.open(path, "w:gz") as tar:
        for name, member in members.items():
            if isinstance(member, tarfile.TarInfo):
                tar.addfile(member)
                continue
            info, data = (
                tarfile.TarInfo(name),
                member.encode() if isinstance(member, str) else member,
            )
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return path


def coded(samples, rate, format="WAV"):
    file = io.BytesIO()
    soundfile.write(file, resample(samples, 8000, rate), rate, format=format)
    return file.getvalue()


def test_a_download_goes_on_after_each_break(archives, server, tmp_path):
    server.limit = 12_000
    archives.download(f"{server.url}/a", tmp_path / "a")
    assert server.starts == [0, 12_000, 24_000, 36_000, 48_000]
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [BODY]


@pytest.mark.parametrize(("have", "resumes"), [(700, True), (700, False), (len(BODY), True)])
def test_a_download_takes_up_an_earlier_runs_part(archives, server, tmp_path, have, resumes):
    server.resumes = resumes
    (tmp_path / "a.part").write_bytes(BODY[:have])
    archives.download(f"{server.url}/a", tmp_path / "a")
    assert (server.starts, (tmp_path / "a").read_bytes()) == ([have], BODY)


@pytest.mark.parametrize(("name", "tries"), [("a", 3), ("gone", 1)])
def test_a_download_that_gets_nowhere_stops(archives, server, tmp_path, name, tries):
    server.resumes, server.limit = False, 100
    with pytest.raises(CsasrError, match="Run again to go on"):
        archives.download(f"{server.url}/{name}", tmp_path / name)
    assert (len(server.starts), (tmp_path / name).exists()) == (tries, False)


def test_an_archive_writes_only_plain_files_inside_its_folder(archives, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_MAX_EXTRA", 10_000)
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, ".."
    for bad in {"../outside": "x"}, {"link": link}, {"bomb": bytes(1 << 20)}:
        with pytest.raises(CsasrError, match="not safe to unpack"):
            archives.unpack(pack(tmp_path / "a.tgz", {"good": "x"} | bad), tmp_path / "a")
        assert [path.name for path in tmp_path.iterdir()] == ["a.tgz"]


@pytest.mark.parametrize("place", [0, 20_000, -6])
def test_a_damaged_archive_leaves_nothing(archives, tmp_path, place):
    data = bytearray(pack(tmp_path / "a.tgz", {"audio": BODY}).read_bytes())
    data[place] ^= 1
    for damaged in data, data[:place]:
        (tmp_path / "a.tgz").write_bytes(damaged)
        with pytest.raises(CsasrError, match="is damaged"):
            archives.unpack(tmp_path / "a.tgz", tmp_path / "a")
        assert not (tmp_path / "a").exists()


def test_gram_vaani_is_downloaded_once_and_becomes_cuts(server, tmp_path):
    samples = say("मेरा खाता")[0]
    for name, rate in ("GV_Train_100h", 8000), ("GV_Dev_5h", 44100), ("GV_Eval_3h", 16000):
        ids = [f"01-{rate}-0{number}" for number in range(3)]
        members = {f"{name}/Audio/{id}.mp3": coded(samples, rate, "MP3") for id in ids}
        members[f"{name}/text"] = "".join(f"{id} मेरा खाता\n" for id in ids)
        members[f"{name}/mp3.scp"] = "".join(f"{id}\t./Audio/{id}.mp3\n" for id in ids)
        server.files[f"/118/{name}.tar.gz"] = pack(tmp_path / "a", members).read_bytes()
    config = load_config(CONF / "gramvaani.yaml", [f"corpus.script_options.mirror={server.url}"])
    run_recipe(config, work := WorkDir(tmp_path / "work"), 0, 1)
    sizes = {name: len(read_cuts(work.cuts, name)) for name in work.digests()}
    assert sizes == {"train": 2, "dev": 1, "gv-dev": 3, "test": 3}
    assert read_cuts(work.cuts, "gv-dev")[0].duration == pytest.approx(len(samples) / 8000, 0.05)
    (work.download / "GV_Dev_5h.tar.gz").unlink()
    folders = ["--out", tmp_path, "--download", work.download, "--mirror", server.url]
    subprocess.run([sys.executable, config.corpus.script, *folders], check=True)
    assert len(server.starts) == 3


def test_mucs_hindi_is_read_from_archives_on_disk(tmp_path, capfd):
    config = load_config(CONF / "mucs-hindi.yaml", [f"corpus.script_paths.archives={tmp_path}/in"])
    (tmp_path / "in").mkdir()
    with pytest.raises(CsasrError, match="failed"):
        run_recipe(config, work := WorkDir(tmp_path / "work"), 0, 0)
    assert "has no Hindi_train.tar.gz" in capfd.readouterr().err
    for name in "train", "test":
        members = {"audio/0001_002.wav": b"sound", "transcription.txt": "0001_002 मेरा खाता\n"}
        pack(tmp_path / f"in/Hindi_{name}.tar.gz", {f"{name}/{k}": v for k, v in members.items()})
    run_recipe(config, work, 0, 0)
    [entry] = read_source(work.sources()["test"]).entries
    assert (entry.id, entry.text, entry.audio.read_bytes()) == ("0001_002", "मेरा खाता", b"sound")


def mucs_archive(folder, name, texts):
    """Each lecture has a speaker of its own, and three utterances of two seconds."""
    members, tables = {}, dict.fromkeys(["wav.scp", "segments", "text", "utt2spk"], "")
    for lecture, first in enumerate(range(0, len(texts), 3)):
        own, recording = texts[first : first + 3], f"{name}{lecture}"
        samples = np.concatenate([np.pad(say(text)[0], (0, 16000))[:16000] for text in own])
        members[f"{name}/{recording}.wav"] = coded(samples, 16000)
        tables["wav.scp"] += f"{recording} {recording}.wav\n"
        for number, text in enumerate(own):
            tables["segments"] += (
                f"{recording}_{number} {recording} {2 * number} {2 * number + 2}\n"
            )
            tables["text"] += f"{recording}_{number} {text}\n"
            tables["utt2spk"] += f"{recording}_{number} {lecture}\n"
    members |= {f"{name}/transcripts/{table}": text for table, text in tables.items()}
    pack(folder / f"Hindi-English_{name}.tar.gz", members)


def test_mucs_runs_at_16_khz_and_prints_the_published_figures(tmp_path, capfd):
    (folder := tmp_path / "in").mkdir()
    texts = [" ".join(Random(number).choices(list(WORDS), k=2)) for number in range(12)]
    mucs_archive(folder, "train", texts)
    mucs_archive(folder, "test", [texts[0], "Loan चाहिए।", "मेरा loan खाता"])
    small = "{dim: 16, blocks: 1, feed_forward: 16, subsampling_channels: 4, lid_blocks: [1]"
    settings = [
        f"corpus.script_paths.archives={folder}",
        f"model={small}, fbank: {{sample_rate: 16000, num_bins: 24, high_freq: 7600}}}}",
        "train={epochs: 2, batch_seconds: 10, workers: 0}",
        "decode={methods: [1best], engine: own, prior_scales: [0], search: {max_active: 50}}",
    ]
    work, options = WorkDir(tmp_path / "work"), [part for s in settings for part in ("--set", s)]
    run_recipe(load_config(CONF / "mucs-16k.yaml", settings), work, 0, 8)
    arguments = [str(CONF / "mucs-16k.yaml"), "--work-dir", str(work.root), "--stop-stage", "8"]
    assert main(["run", *arguments, *options]) == 0
    table = capfd.readouterr().out
    assert re.search(r"\(utterances\) +3 +2\n1best +[\d.]+ +[\d.]+\npublished: TDNN +36.9", table)
    assert {(c.sampling_rate, c.duration) for c in read_cuts(work.cuts, "test")} == {(16000, 2)}

    model = ["--model", str(work.model.path)]
    assert main(["align", str(work.sources()["test"]), *model]) == 0
    ends = [json.loads(line)["words"][-1]["end"] for line in capfd.readouterr().out.splitlines()]
    assert len(ends) == 3 and max(ends) <= 2
    model += ["--graph", str(work.graph)]
    assert main(["decode", str(work.cuts), "--set", "test", "--engine", "own", *model]) == 0
    assert len(capfd.readouterr().out.splitlines()) == 3
    assert main(["transcribe", str(work.cuts / "audio"), *model]) == 1
    assert "is a 16 kHz model" in capfd.readouterr().err


def test_the_two_mucs_configs_differ_only_in_their_rate():
    narrow, wide = (load_config(CONF / f"{name}.yaml") for name in ("mucs", "mucs-16k"))
    rates = {"prepare": {"sample_rate"}, "model": {"fbank"}}
    assert narrow.model_dump(exclude=rates) == wide.model_dump(exclude=rates)
    with pytest.raises(CsasrError, match="must be the same"):
        load_config(CONF / "mucs.yaml", ["prepare.sample_rate=16000"])
