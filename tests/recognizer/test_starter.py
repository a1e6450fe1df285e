"""The model in the package, on real speech. Its encoder is downloaded once for each machine."""

import csv
import subprocess
import sys

import numpy as np
import pytest

from csasr import Recognizer
from csasr.audio.reading import read_audio, to_pcm16
from csasr.data.codecs import transcode
from csasr.recognizer.live.events import Final
from csasr.runtime.named_models import open_model
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance


@pytest.fixture(scope="module")
def recognizer(public_data):
    return Recognizer.load()


@pytest.fixture(scope="module")
def clips(public_data):
    folder = public_data / "speech" / "banking"
    with (folder / "utts.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [(folder / row["audio"], row["text"]) for row in rows]


def test_it_is_small_and_has_a_large_vocabulary():
    model = open_model()
    assert sum(path.stat().st_size for path in model.path.iterdir()) < 30e6
    lines = model.lexicon_file.read_text(encoding="utf-8").splitlines()
    assert len({line.split()[0] for line in lines}) > 50_000


def test_it_understands_real_calls_and_tells_their_languages(recognizer, clips):
    refs, hyps, words = {}, {}, []
    for path, text in clips:
        transcript = recognizer.transcribe(transcode(read_audio(path)[0], "g711-ulaw"))
        refs[path.name] = Utterance.from_text(path.name, text)
        hyps[path.name] = Utterance.from_transcript(path.name, transcript)
        words += transcript.words
    assert score(refs, hyps).mer < 22
    assert all(word.lang == ("en" if word.word.isascii() else "hi") for word in words)


def test_heavily_clipped_speech_is_not_taken_for_noise(recognizer, public_data):
    for path in sorted((public_data / "speech" / "commonvoice-hi").rglob("*.*"))[:8]:
        if path.suffix != ".tsv":
            samples = read_audio(path)[0]
            assert recognizer.transcribe((10 * samples / abs(samples).max()).clip(-1, 1)).words


@pytest.mark.parametrize("gain", [0.002, 10])
def test_a_faint_or_clipped_line_with_an_offset_is_understood_live(recognizer, clips, gain):
    path, text = clips[0]
    samples = read_audio(path)[0]
    stream = recognizer.stream()
    events = stream.push(to_pcm16(gain * samples / abs(samples).max() + 0.3)) + stream.finish()
    heard = " ".join(event.transcript.text for event in events if isinstance(event, Final))
    refs, hyps = ({"a": Utterance.from_text("a", words)} for words in (text, heard))
    assert score(refs, hyps).mer < 35


def test_noise_and_silence_give_no_words(recognizer, public_data):
    noise = read_audio(public_data / "noise" / "city.flac")[0, : 10 * 8000]
    assert not recognizer.transcribe(np.pad(noise, 8000), hotwords=["Zolvo Pay"]).words


def test_the_command_needs_no_model_and_imports_no_torch(clips):
    code = (
        "import sys; from csasr.cli.main import main; status = main(['transcribe', sys.argv[1]])\n"
        "sys.exit(status or bool({'torch', 'k2'} & sys.modules.keys()))"
    )
    done = subprocess.run([sys.executable, "-c", code, clips[0][0]], capture_output=True)
    assert done.returncode == 0
    assert len(done.stdout.split()) > 10
