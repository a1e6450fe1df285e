from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from random import Random

import kaldialign
import numpy as np
import pytest
import soundfile
from rapidfuzz.distance import Levenshtein

from benchmarks.call_sounds import call_sounds
from csasr import CsasrError, Recognizer
from csasr.audio.reading import read_audio, resample
from csasr.graph.scales import Scales
from csasr.recognizer.graphs import open_graph
from csasr.runtime.named_models import open_model
from csasr.runtime.onnx_model import OnnxModel
from csasr.search.decoder import Decoder
from csasr.text.hotwords import Hotword
from tests.audio.test_reading import encode
from tests.tiny_recipe import WORDS, say

TEXT = "मेरा loan branch चाहिए"


@pytest.fixture(scope="module")
def recognizer(tiny_run):
    return Recognizer.load(tiny_run.model, tiny_run.graph)


@pytest.mark.parametrize(("rate", "name"), [(44100, "a.mp3"), (16000, "a.flac"), (48000, "a.ogg")])
def test_other_formats_and_twin_channels_give_the_same_words(recognizer, tmp_path, rate, name):
    samples = resample(say(TEXT)[0], 8000, rate)
    soundfile.write(tmp_path / name, np.stack([samples, samples], 1), rate)
    assert recognizer.transcribe_channels(tmp_path / name).keys() == {0}
    assert recognizer.transcribe(tmp_path / name).text == TEXT


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [
        ("wav", "pcm_mulaw", 8000),
        ("wav", "pcm_alaw", 8000),
        ("wav", "pcm_f32le", 11025),
        ("ipod", "aac", 44100),
        ("ogg", "libopus", 48000),
        ("amr", "libopencore_amrnb", 8000),
    ],
)
def test_any_codec_under_a_wrong_name_gives_the_same_words(
    recognizer, tmp_path, container, codec, rate
):
    samples = resample(say(TEXT)[0], 8000, rate)
    path = encode(tmp_path / "call.mp3", container, codec, rate, [samples])
    assert recognizer.transcribe(path).text == TEXT


@pytest.mark.parametrize(
    "fault", [lambda x: x / 300, lambda x: x + 0.4, lambda x: x.clip(-0.1, 0.1)]
)
def test_a_faint_shifted_or_clipped_recording_gives_the_same_words(recognizer, fault):
    assert recognizer.transcribe(fault(say(TEXT)[0])).text == TEXT


@pytest.mark.parametrize("size", [0, 1, 799, 8000])
def test_silence_gives_no_words(recognizer, size):
    assert recognizer.transcribe(np.zeros(size, np.float32)).words == ()


def test_tones_and_music_give_no_words_even_with_hotwords(recognizer):
    heard = {name: recognizer.transcribe(x, ["खाता"]).text for name, x in call_sounds(8).items()}
    assert {name: text for name, text in heard.items() if text} == {}


@pytest.mark.parametrize("name", ["city", "train", "esc10-baby-cry", "esc10-dog-bark"])
def test_noise_gives_no_words(recognizer, public_data, name):
    noise = read_audio(public_data / "noise" / f"{name}.flac")[0, : 20 * 8000]
    assert recognizer.transcribe(noise).text == ""


def a_minute_of_talk(pause):
    """Return the samples, the words and their starts."""
    rng, words, waves, starts = Random(0), [], [], []
    while (size := sum(map(len, waves))) < 60 * 8000:
        words += rng.sample(list(WORDS), 4)
        samples, own = say(" ".join(words[-4:]))
        starts += [start - 0.15 + size / 8000 for start in own]
        waves.append(np.pad(samples[1200:-1200], (0, round(8000 * pause))))
    return np.concatenate(waves), words, starts


def test_cuts_in_speech_without_a_pause_give_the_words_of_one_unbroken_search(recognizer, tiny_run):
    samples, model = a_minute_of_talk(pause=0)[0], open_model(tiny_run.model)
    graph = open_graph(model, tiny_run.graph)
    decoder = Decoder(graph, model.tokens, model.tuning.search, model.info.frame_shift)
    [whole] = decoder.decode([OnnxModel(model).log_probs(samples)])
    passages = list(recognizer.passages(samples))
    assert len(passages) >= 5
    for before, after in pairwise(passages):
        assert after.start == pytest.approx(
            before.start + before.lattice.num_frames * decoder.frame_shift, abs=decoder.frame_shift
        )
    cut = [word.word for passage in passages for word in passage.transcript.words]
    # The network's context differs a little, which may tip one close call.
    assert kaldialign.edit_distance(whole.best_path().text.split(), cut)["total"] <= 1


@pytest.mark.parametrize("pause", [0.7, 3])
def test_words_of_a_long_call_have_their_times_in_the_call(recognizer, pause):
    samples, said, starts = a_minute_of_talk(pause)
    words = recognizer.transcribe(samples).words
    for word, start in zip(said, starts, strict=True):
        assert any(heard.word == word and abs(heard.start - start) < 0.4 for heard in words)
    assert len(words) <= 1.05 * len(said)


def test_hotwords_in_any_form_stay_as_they_were_spelled(recognizer, tmp_path):
    path = tmp_path / "names"
    path.write_text("Branch\n", encoding="utf-8")
    for form in ["Branch"], [Hotword("Branch")], path, str(path), recognizer.compile_hotwords(path):
        text = recognizer.transcribe(say(TEXT)[0], form, "devanagari").text
        assert text == "मेरा लोन Branch चाहिए"
    with pytest.raises(CsasrError, match="as a list"):
        recognizer.transcribe(say(TEXT)[0], "Branch")


@pytest.mark.parametrize("hotwords", [["loan"], ["खाता"], ["branch\t10"], ["loan", "card", "upi"]])
def test_a_list_of_common_words_does_no_harm(recognizer, hotwords):
    texts = [Random(seed).sample(list(WORDS), 4) for seed in range(12)]
    waves = [say(" ".join(words))[0] for words in texts]

    def errors(listed):
        heard = (recognizer.transcribe(wave, listed).text.split() for wave in waves)
        return sum(map(Levenshtein.distance, texts, heard))

    assert errors(hotwords) <= errors(None) + 1  # Of 48 words, by a model this small.


def test_threads_can_share_a_recognizer(recognizer):
    waves = [say(" ".join(Random(seed).sample(list(WORDS), 3)))[0] for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(recognizer.transcribe, waves)) == [*map(recognizer.transcribe, waves)]


def test_a_rescorer_gets_earlier_turns_and_its_lattices_count(tiny_run):
    contexts = []

    def all_like_the_first(turns):
        contexts.extend(turn.context for turn in turns)
        return [turns[0].lattice] * len(turns)

    call = np.concatenate([say(TEXT)[0], np.zeros(24000, np.float32), say("खाता जल्दी")[0]])
    recognizer = Recognizer.load(tiny_run.model, tiny_run.graph, rescorer=all_like_the_first)
    assert recognizer.transcribe(call).text == f"{TEXT} {TEXT}"
    assert contexts == [(), (TEXT,)]


def test_tuned_scales_weigh_a_rescorers_score(tiny_run):
    def brevity(turns):
        return [t.lattice.with_score("brevity", -1.0 * (t.lattice.arcs["word"] > 0)) for t in turns]

    scales = Scales(weights={"brevity": 0.25})
    recognizer = Recognizer.load(tiny_run.model, tiny_run.graph, rescorer=brevity, scales=scales)
    [passage] = recognizer.passages(say(TEXT)[0])
    assert passage.lattice.scales == scales
    assert passage.transcript == passage.lattice.best_path(scales).shifted(passage.start)
    with pytest.raises(CsasrError, match="for a rescorer"):
        Recognizer.load(tiny_run.model, scales=scales)


def test_a_bad_graph_that_loads_in_the_background_is_reported_even_for_silence(tiny_run, tmp_path):
    recognizer = Recognizer.load(tiny_run.model, tmp_path, wait=False)
    with pytest.raises(CsasrError, match=tmp_path.name):
        recognizer.transcribe(np.zeros(800, np.float32))


def test_samples_that_would_be_misread_are_refused(recognizer):
    for samples in np.zeros(800, np.int16), np.full(800, 9000.0), np.full(800, np.nan):
        with pytest.raises(CsasrError, match="32768"):
            recognizer.transcribe(samples)
    with pytest.raises(CsasrError, match="channels, samples"):
        recognizer.transcribe(np.zeros((800, 2), np.float32))
    with pytest.raises(CsasrError, match="transcribe_channels"):
        recognizer.transcribe(np.stack([say(TEXT)[0][:8000], say("खाता जल्दी")[0][:8000]]))
