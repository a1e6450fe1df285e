import gc
import io
import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import cycle, pairwise

import kaldialign
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.call_sounds import call_sounds
from csasr import CsasrError, Final, Partial, Recognizer, StreamConfig, Switch, advance
from csasr.audio.reading import read_audio, resample, to_pcm16
from csasr.results import Transcript
from tests.recognizer.test_recognizer import TEXT, a_minute_of_talk
from tests.tiny_recipe import say

OTHER = "खाता चाहिए branch loan"


@pytest.fixture(scope="module")
def recognizer(tiny_run):
    return Recognizer.load(tiny_run.model, tiny_run.graph, live=True)


@cache
def call(pause=1.5):
    gap = np.zeros(round(8000 * pause), np.float32)
    return np.concatenate([gap, say(TEXT)[0], gap, say(OTHER)[0]])


def play(stream, audio, sizes=(160,)):
    events, at, sizes = [], 0, cycle(sizes)
    while at < len(audio):
        events += stream.push(audio[at : (at := at + next(sizes))])
    return events + stream.finish()


def finals(events):
    return [event for event in events if isinstance(event, Final)]


def texts(events):
    return [final.transcript.text for final in finals(events)]


def check_heard(events, *said):
    """Each utterance has its final. The tiny model may get one word of the call wrong."""
    pairs = zip(said, texts(events), strict=True)
    assert sum(kaldialign.edit_distance(a.split(), b.split())["total"] for a, b in pairs) <= 1


def check_promises(events):
    """Stable words stay, every partial gets a final, and the switches are those of the finals."""
    promised = None
    for event in (event for event in events if not isinstance(event, Switch)):
        words = [(word.word, word.lang) for word in event.transcript.words]
        assert words[: len(promised or [])] == (promised or [])
        assert all(0 <= w.start <= w.end <= event.time for w in event.transcript.words)
        assert not isinstance(event, Partial) or event.stable >= len(promised or [])
        promised = words[: event.stable] if isinstance(event, Partial) else None
    assert promised is None
    assert all(a.time <= b.time for a, b in pairwise(events))
    said = Transcript(tuple(word for final in finals(events) for word in final.transcript.words))
    switches = [event.at for event in events if isinstance(event, Switch)]
    assert switches == pytest.approx(said.switch_points, abs=0.2)


def test_a_call_gives_partials_switches_and_a_final_at_each_pause(recognizer):
    events = play(recognizer.stream(), call())
    check_promises(events)
    first, _ = finals(events)
    check_heard(events, TEXT, OTHER)
    words = first.transcript.words
    assert [word.lang for word in words] == ["hi", "en", "en", "hi"]
    assert [word.start - 1.5 for word in words] == pytest.approx(say(TEXT)[1], abs=0.3)
    assert all(0.5 < word.conf <= 1 for word in words)
    speech_end = 1.5 + len(say(TEXT)[0]) / 8000 - 0.15
    assert 0.4 < first.time - speech_end < 1.1
    assert events[0].transcript.text == "मेरा"
    assert events[0].time < words[2].start
    assert first.lattice.best_path().shifted(first.start) == first.transcript
    assert json.loads(json.dumps(first.to_json()))["alternatives"][0]["text"] == TEXT


@settings(max_examples=10)
@given(st.lists(st.integers(0, 9000), min_size=1, max_size=5).filter(lambda sizes: max(sizes) > 50))
def test_packets_of_any_size_give_the_same_events(recognizer, sizes):
    data = to_pcm16(call()).tobytes()
    assert play(recognizer.stream(), data, sizes) == play(recognizer.stream(), data, [len(data)])


def test_calls_in_a_batch_give_what_each_gives_alone(recognizer):
    calls = [call(), call(0.9)[777:], say(OTHER)[0] / 20, np.zeros(9000, np.float32)]
    streams, events = [recognizer.stream() for _ in calls], [[] for _ in calls]
    for stream, samples in zip(streams, calls, strict=True):
        stream.feed(samples)
        stream.feed_end()
    while any(stream.ready for stream in streams):
        for own, new in zip(events, advance(streams), strict=True):
            own += new
    for own, samples in zip(events, calls, strict=True):
        alone = play(recognizer.stream(), samples)
        assert [(e.time, type(e)) for e in own] == [(e.time, type(e)) for e in alone]
        assert texts(own) == texts(alone)


def test_one_thread_may_feed_while_another_advances(recognizer):
    stream, data, events = recognizer.stream(), to_pcm16(call()).tobytes(), []

    def feed():
        for at in range(0, len(data), 7):
            stream.feed(data[at : at + 7])
        stream.feed_end()

    with ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(feed)
        while not stream.ended:
            events += advance([stream])[0]
    feeding.result()
    assert events == play(recognizer.stream(), data)


def test_a_failing_call_spares_the_others(tiny_run):
    def rescorer(turns):
        raise CsasrError("No LM.")

    failing = Recognizer.load(tiny_run.model, tiny_run.graph, rescorer=rescorer).stream()
    streams, events = [failing, Recognizer.load(tiny_run.model, tiny_run.graph).stream()], []
    for stream in streams:
        stream.feed(call())
        stream.feed_end()
    while any(stream.ready for stream in streams):
        events += advance(streams)[1]
    check_heard(events, TEXT, OTHER)
    with pytest.raises(CsasrError, match="No LM"):
        failing.finish()


def broken(*arguments):
    raise CsasrError("Broken.")


@pytest.mark.parametrize("part", ["detector", "scorer", "network"])
def test_a_fault_in_a_batched_step_spares_the_other_calls(recognizer, tiny_run, part):
    owner = Recognizer.load(tiny_run.model, tiny_run.graph) if part == "network" else recognizer
    streams, events = [owner.stream(), recognizer.stream()], []
    for stream in streams:
        stream.feed(call())
        stream.feed_end()
    channel = streams[0].channel
    while not channel.scorer:
        events += advance(streams)[1]
    if part == "detector":
        channel.tape.detector.gain = broken
    elif part == "scorer":
        channel.scorer.begin_chunk = broken
    else:
        channel.scorer.model.step = broken
    while any(stream.ready for stream in streams):
        events += advance(streams)[1]
    assert str(streams[0].error) == "Broken."
    assert texts(events) == texts(play(recognizer.stream(), call()))


def test_a_rescorer_gets_each_final_with_the_turns_before_it(tiny_run):
    contexts = []

    def rescorer(turns):
        contexts.extend(turn.context for turn in turns)
        return [turn.lattice for turn in turns]

    events = play(Recognizer.load(tiny_run.model, rescorer=rescorer).stream(), call())
    assert contexts == [(), (TEXT,)]
    assert not any(event.stable for event in events if isinstance(event, Partial))


@pytest.mark.parametrize("cut", range(0, 1280, 256))
def test_a_hang_up_right_after_the_last_word_keeps_it(recognizer, cut):
    speech = np.trim_zeros(say(TEXT)[0], "b")
    events = play(recognizer.stream(), np.pad(speech, (cut, 0)))
    check_promises(events)
    assert texts(events) == [TEXT]


def test_a_flush_ends_the_utterance_and_the_call_goes_on(recognizer):
    stream = recognizer.stream()
    assert stream.flush() == []
    assert texts(stream.push(say(TEXT)[0]) + stream.flush()) == [TEXT]
    [second] = finals(stream.push(say(OTHER)[0]) + stream.finish())
    check_heard([second], OTHER)
    assert second.transcript.words[0].start > len(say(TEXT)[0]) / 8000
    assert stream.finish() == []
    with pytest.raises(CsasrError, match="finished"):
        stream.push(b"\0\0")


def test_the_pause_that_ends_an_utterance_is_a_setting(recognizer):
    def count(pause):
        return len(finals(play(recognizer.stream(config=StreamConfig(pause=pause)), call(0.7))))

    assert (count(0.4), count(2)) == (2, 1)


def test_speech_without_a_pause_is_cut_between_words(recognizer):
    samples, said, _ = a_minute_of_talk(pause=0)
    errors = {}
    for seconds in (4, 60):
        events = play(recognizer.stream(config=StreamConfig(max_length=seconds)), samples, [8000])
        check_promises(events)
        errors[seconds] = kaldialign.edit_distance(said, " ".join(texts(events)).split())["total"]
        assert max(final.time - final.start for final in finals(events)) < seconds + 5.5
        assert any(event.stable > 3 for event in events if isinstance(event, Partial))
    assert errors[4] <= errors[60] + 1 < len(said) / 5


def test_hotwords_change_in_mid_call_from_the_audio_fed_next(recognizer):
    stream, samples = recognizer.stream(["LOAN"]), say(TEXT)[0]
    for hotwords in (["BRANCH"], None, None):
        stream.feed(np.pad(samples, (0, 12000)))
        stream.set_hotwords(hotwords)
    events = stream.finish()
    check_promises(events)
    assert texts(events) == [TEXT.replace("loan", "LOAN"), TEXT.replace("branch", "BRANCH"), TEXT]


def test_finals_are_written_as_transcribe_writes_them(recognizer):
    samples = say(TEXT)[0]
    for script in ("latin", "devanagari"):
        events = play(recognizer.stream(["Loan"], script, digits=True), samples)
        check_promises(events)
        assert texts(events) == [recognizer.transcribe(samples, ["Loan"], script, True).text]


def test_alternatives_are_distinct_and_share_out_the_probability(recognizer):
    samples = say("मेरा लोटा bench चाचा जल्दी")[0]
    [final] = finals(play(recognizer.stream(config=StreamConfig(alternatives=4)), samples))
    listed, shares = zip(*final.alternatives, strict=True)
    assert listed[0] == final.transcript
    assert 1 < len({one.text for one in listed}) == len(listed) <= 4
    assert (sum(shares), list(shares)) == (pytest.approx(1), sorted(shares, reverse=True))


@pytest.mark.parametrize(
    ("rate", "encoding", "subtype"),
    [(8000, "mulaw", "ULAW"), (8000, "alaw", "ALAW"), (44100, "pcm16", "PCM_16")],
)
def test_other_wire_formats_are_heard(recognizer, rate, encoding, subtype):
    wire = io.BytesIO()
    soundfile.write(wire, resample(call(), 8000, rate), rate, subtype, format="RAW")
    stream = recognizer.stream(sample_rate=rate, encoding=encoding)
    check_heard(play(stream, wire.getvalue(), [321]), TEXT, OTHER)


@pytest.mark.parametrize("fault", [lambda x: x / 300, lambda x: x + 0.4])
def test_a_faint_or_shifted_line_is_heard(recognizer, fault):
    check_heard(play(recognizer.stream(), fault(call())), TEXT, OTHER)


def test_silence_tones_and_music_give_no_words_even_with_hotwords(recognizer):
    assert recognizer.stream().finish() == []
    for name, samples in (call_sounds(8) | {"silence": np.zeros(9999, np.float32)}).items():
        events = play(recognizer.stream(["खाता"]), samples, [8000])
        check_promises(events)
        assert not any(texts(events)), name


def test_memory_is_flat(recognizer):
    stream, minute = recognizer.stream(), np.append(a_minute_of_talk(0.1)[0], np.zeros(99999))

    def held_after(minutes):
        for _ in range(minutes):
            stream.set_hotwords(["Lone"])
            assert stream.push(minute)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(1)
    tracemalloc.start()
    early, late = held_after(1), held_after(3)
    tracemalloc.stop()
    assert late - early < 100_000


def test_the_starter_is_live_too_and_its_previews_change_no_final(public_data):
    paths = sorted((public_data / "speech" / "banking" / "audio").iterdir())[:2]
    samples, starter = np.concatenate([read_audio(path)[0] for path in paths]), Recognizer.load()
    config = StreamConfig(pause=2)
    events = play(starter.stream(config=config), samples, [6400])
    check_promises(events)
    partials = [event for event in events if isinstance(event, Partial)]
    assert partials[0].time < 3
    assert partials[-1].stable > 0
    at_once = starter.stream(config=config)
    at_once.feed(samples)
    assert finals(at_once.finish()) == finals(events)
    batch = starter.transcribe(samples).text.split()
    assert (
        kaldialign.edit_distance(batch, " ".join(texts(events)).split())["total"] < len(batch) / 4
    )
