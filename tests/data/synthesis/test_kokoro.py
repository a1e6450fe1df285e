import json

import numpy as np
import pytest
import soundfile

from csasr.audio.reading import resample
from csasr.cli.main import main
from csasr.data.sources import read_source
from csasr.data.synthesis.kokoro_model import MODEL, NATIVE_RATE, kokoro
from csasr.data.synthesis.voices import fetch_voices, read_voices
from csasr.errors import CsasrError
from csasr.runtime.hub import model_file
from csasr.runtime.session import open_session


@pytest.fixture
def voices(public_data):  # Only where the starter recipe can run.
    try:
        model_file(MODEL, "onnx/model.onnx")
        return fetch_voices()
    except CsasrError as error:
        pytest.skip(str(error))


def spectrogram(samples):
    frames = resample(samples, NATIVE_RATE, 8000).reshape(-1, 200) * np.hanning(200)
    return 20 * np.log10(np.abs(np.fft.rfft(frames)) + 1e-2)


def test_eight_bits_sound_like_the_published_model(voices):
    phonemes, model = "kˈaːm kˈʌɾoː.", kokoro()
    style = read_voices(voices)["hf_alpha"][len(phonemes)]
    ids = np.array([[0, *map(model.vocabulary.get, phonemes), 0]])
    inputs = {"input_ids": ids, "style": style[None], "speed": np.ones(1, np.float32)}
    [[expected]] = open_session(model_file(MODEL, "onnx/model.onnx"), 1).run(None, inputs)
    symbols = model.read(phonemes, style)
    frames = model.intone(symbols, np.rint(symbols.durations).clip(1).astype(int), style)
    found = model.vocode(frames, style)
    assert abs(len(found) - len(expected)) <= 1200
    ours, theirs = (np.sort(spectrogram(x), axis=0)[-20:].mean(0) for x in (found, expected))
    assert np.abs(ours - theirs).mean() < 1.5  # Decibels, in each band's loudest frames.


def test_the_command_names_bad_lines_and_a_larger_size_only_adds(voices, tmp_path, caplog):
    text, out = tmp_path / "text.txt", tmp_path / "corpus"
    text.write_bytes("\ufeffmera card\u00a0kho gaya\r\n\r\n???\r\n2 दिन रुकिए।\r\n".encode())

    def synth(*options):
        assert main(["synth", str(text), "--out", str(out), "--jobs", "1", *options]) == 1
        return [json.loads(line) for line in (out / "train.jsonl").read_text("utf-8").splitlines()]

    first = synth()
    written = (out / first[0]["audio"]).stat().st_mtime_ns
    more = synth("--copies", "2")
    assert "text.txt:3: left out" in caplog.text
    assert more[:2] == first and len({row["id"] for row in more}) == 4
    assert (out / first[0]["audio"]).stat().st_mtime_ns == written
    assert synth("--hours", str(first[0]["seconds"] / 7200)) == first[:1]
    assert [entry.speaker for entry in read_source(out).entries] == [first[0]["speaker"]]
    for row in more:
        samples, rate = soundfile.read(out / row["audio"])
        assert 0.5 < len(samples) / rate == row["seconds"] < 3 and samples.std() > 0.02
        assert [word["word"] for word in row["words"]] == row["text"].split()
        edges = [word[key] for word in row["words"] for key in ("start", "end")]
        onset = np.argmax(np.abs(samples) > 0.03) / rate
        assert edges == sorted(edges) and abs(edges[0] - onset) < 0.15


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--hours", "nan"], "above 0"), (["--voices", "none"], "lacks Kokoro's Hindi voice")],
)
def test_bad_options_get_a_message(tmp_path, capsys, options, message):
    (tmp_path / "text").write_text("hello")
    assert main(["synth", str(tmp_path / "text"), "--out", str(tmp_path / "out"), *options]) == 1
    assert message in capsys.readouterr().err
