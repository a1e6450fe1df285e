"""A rescorer that listens, on recordings and on streams."""

import gc
import tracemalloc
from concurrent.futures import Future

import numpy as np
import pytest

from csasr import Final, Partial, Recognizer, Scales, StreamConfig, Switch
from csasr.recognizer.live.events import Draft
from csasr.recognizer.pipeline import _drawn_ahead, _Job
from tests.listener import Listener
from tests.recognizer.test_recognizer import TEXT, a_minute_of_talk
from tests.recognizer.test_stream import call, check_promises, finals, play, texts
from tests.rescoring.test_shortlist import names
from tests.tiny_recipe import say


@pytest.fixture(scope="module")
def loaded(tiny_run):
    listener = Listener()
    return Recognizer.load(tiny_run.model, tiny_run.graph, rescorer=listener), listener.turns


@pytest.fixture
def recognizer(loaded):
    return loaded[0]


@pytest.fixture
def turns(loaded):
    loaded[1].clear()
    return loaded[1]


def check_aligned(turns, results, samples):
    """Each turn's samples are the call's, from its lattice's first frame to its last."""
    assert len(turns) > 1
    for turn, result in zip(turns, results, strict=True):
        size = round(8000 * turn.lattice.num_frames * turn.lattice.frame_shift)
        own = samples[round(8000 * result.start) :][:size]
        assert np.allclose(turn.samples, np.pad(own - own.mean(), (0, size - len(own))), atol=1e-6)


@pytest.mark.parametrize("pause", [0, 1.5])
def test_samples_lie_under_the_frames_even_where_segments_overlap(recognizer, turns, pause):
    samples = a_minute_of_talk(pause)[0][:320_000] + np.float32(0.1)
    check_aligned(turns, list(recognizer.passages(samples)), samples)


@pytest.mark.parametrize("pause", [0, 1.5])
def test_live_samples_lie_under_the_frames_up_to_the_hang_up(recognizer, turns, pause):
    samples = a_minute_of_talk(pause)[0][:90_100]
    events = play(recognizer.stream(config=StreamConfig(max_length=3)), samples, [1000])
    check_aligned(turns, [one for one in finals(events) if one.transcript.words], samples)


def test_quiet_audio_is_levelled(recognizer, turns):
    recognizer.transcribe(say(TEXT)[0] / 100)
    play(recognizer.stream(), say(TEXT)[0] / 100)
    assert [np.abs(turn.samples).max() for turn in turns] == pytest.approx([0.1, 0.1])


def test_a_long_list_is_cut_down_to_what_was_said(recognizer, turns):
    hotwords = [*names(200), "Branch"]
    recognizer.transcribe(say(TEXT)[0], hotwords)
    play(recognizer.stream(hotwords), say(TEXT)[0])
    assert [(turn.hotwords[0], len(turn.hotwords)) for turn in turns] == [("Branch", 3)] * 2


def test_the_word_that_changes_is_the_one_that_was_loud(recognizer):
    for place in 0, 1:
        samples, starts = say(TEXT)
        gains = np.full(len(samples), 0.4, np.float32)
        gains[round(8000 * starts[place]) : round(8000 * starts[place + 1])] = 1
        expected = TEXT.replace(TEXT.split()[place], "Zolvo")
        assert recognizer.transcribe(samples * gains, ["Zolvo"]).text == expected
        assert texts(play(recognizer.stream(["Zolvo"]), samples * gains)) == [expected]


def test_live_switches_are_those_of_the_rescored_words(recognizer):
    events, plain = play(recognizer.stream(["Zolvo"]), call()), play(recognizer.stream(), call())
    check_promises(events)
    assert ["Zolvo" in text for text in texts(events)] == [True, True]
    assert not any("Zolvo" in e.transcript.text for e in events if isinstance(e, Partial))
    assert [e for e in events if isinstance(e, Switch)] != [
        e for e in plain if isinstance(e, Switch)
    ]


def test_a_shortlist_is_of_the_lists_that_its_utterance_was_searched_with(recognizer, turns):
    stream, samples = recognizer.stream(["Zolvo"]), say(TEXT)[0]
    for hotwords in ["Kiran"], None:
        stream.push(samples), stream.flush(), stream.set_hotwords(hotwords)
    stream.push(samples), stream.flush(), stream.set_hotwords(["Asha", "Ravi", "Uma"])
    stream.push(samples[:8000]), stream.set_hotwords(["Kiran"])
    stream.push(samples[8000:]), stream.finish()
    expected = [("Zolvo",), ("Kiran",), (), ("Kiran", "Asha", "Ravi")]
    assert [turn.hotwords for turn in turns] == expected


def test_drafts_can_be_revised_later_or_left_as_they_are(recognizer, turns):
    at_once = play(recognizer.stream(["Zolvo"]), call())
    for revises in False, True:
        turns.clear()
        drafted, events = play(recognizer.stream(["Zolvo"], drafts=True), call()), []
        assert not turns
        for event in drafted:
            is_draft = isinstance(event, Draft)
            events += event.settle(event.revise() if revises else None) if is_draft else [event]
        check_promises(events)
        assert {type(one) for one in finals(events)} == {Final}
        assert events == at_once if revises else texts(events) == texts(drafted)


def test_scales_are_only_for_the_lattices_that_it_scored(tiny_run):
    scales = Scales(weights={"llm": 0.1})
    recognizer = Recognizer.load(tiny_run.model, tiny_run.graph, rescorer=Listener(), scales=scales)
    [scored], [passed_over] = (recognizer.passages(say(TEXT)[0], own) for own in (["Zolvo"], None))
    assert (scored.lattice.scales, scored.transcript.text) == (scales, TEXT)
    assert passed_over.lattice.scales != scales


def test_other_rescorers_get_no_audio(tiny_run):
    seen = []
    recognizer = Recognizer.load(
        tiny_run.model, tiny_run.graph, rescorer=lambda own: seen.extend(own) or [own[0].lattice]
    )
    recognizer.transcribe(say(TEXT)[0], ["Zolvo"])
    play(recognizer.stream(["Zolvo"]), say(TEXT)[0])
    assert [(turn.samples, turn.hotwords) for turn in seen] == [(None, ())] * 2


def test_a_stream_keeps_no_audio_of_utterances_that_are_over(recognizer, turns):
    stream, sizes = recognizer.stream(["Zolvo"]), []
    tracemalloc.start()
    for _ in range(4):
        stream.push(call()), stream.flush(), turns.clear(), gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[1] < say(TEXT)[0].nbytes


def test_later_segments_stay_under_way_while_the_reader_is_slow():
    started = []

    def jobs():
        for number in range(40):
            started.append(Future())
            yield _Job(number, [0], started[-1])

    for job in _drawn_ahead(jobs(), 6):
        assert len(started) == min(40, job.call + 7)
        for heard in (one for one in started if not one.done()):
            heard.set_result(None)
