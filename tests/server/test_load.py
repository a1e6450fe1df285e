"""Admission and rationing, by hand-worked examples on real tracks."""

import asyncio

import pytest

from csasr.recognizer.live.events import Final, Partial
from csasr.results import Transcript, Word
from csasr.server import load as load_module
from csasr.server import meter
from csasr.server.config import Limits
from csasr.server.load import Cost, Load
from csasr.server.track import Track

STARTER, NATIVE = Cost(0.0, 0.2), Cost(0.003, 0.0079)
SECOND = bytes(16000)


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    for module in (meter, load_module):
        monkeypatch.setattr(module, "monotonic", lambda: now[0])
    return now


@pytest.fixture
def book(recognizer):
    def book(load, count):
        """Return tracks that nothing advances."""
        tracks = [
            Track("", lambda _: recognizer.stream(), print, print, print) for _ in range(count)
        ]
        for track in tracks:
            load.book(track)
        return tracks

    return book


def feed(track, clock, seconds, speed):
    async def packets():
        for _ in range(10 * seconds):
            clock[0] += 0.1 / speed
            track.feed(SECOND[:1600])

    asyncio.run(packets())


def utterance(end):
    return [Final(end, Transcript((Word("a", "en", end - 4, end - 1),)), (), 0.0, None)]


@pytest.mark.parametrize(
    ("cores", "cost", "most"), [(1, STARTER, 4), (2, STARTER, 9), (1, NATIVE, 101)]
)
def test_silent_calls_are_booked_as_talking_ones(book, cores, cost, most):
    load = Load(cores, cost, Limits())
    book(load, most - 1)
    assert load.has_room(1) and not load.has_room(2)


def test_capacity_follows_what_utterances_take_and_recovers_when_calls_are_gone(book):
    load = Load(2, STARTER, Limits())
    tracks = book(load, 5)
    for number in range(1, 200):
        load.record(tracks[0], utterance(4 * number), 4 * 0.42, 1, preview=False)
    assert load.capacity == 4 and not load.has_room(1)
    for track in tracks:
        load.release(track)
    assert load.capacity == 9


def test_a_final_that_a_preview_paid_for_does_not_look_cheap(book):
    load = Load(1, STARTER, Limits())
    track, *_ = book(load, 3)
    for number in range(1, 200):
        load.record(track, utterance(4 * number), 0.001, 1, preview=True)
    assert load.capacity == 4


def test_calls_that_lag_close_the_door(book, clock):
    load = Load(1, NATIVE, Limits())
    [track] = book(load, 1)
    feed(track, clock, 1, speed=1)
    assert load.has_room(1)
    feed(track, clock, 1, speed=1)
    assert not load.has_room(1)


def test_a_file_is_ahead_of_the_clock_and_a_call_that_stalled_is_not(book, clock):
    load = Load(1, STARTER, Limits(max_lag=1000))
    [file] = book(load, 1)
    feed(file, clock, 2, speed=50)
    assert file.ahead and not load.affords_preview(file) and load.spare() is None
    [call] = book(load, 1)
    feed(call, clock, 5, speed=1)
    clock[0] += 3
    feed(call, clock, 3, speed=1000)
    assert not call.ahead and load.affords_preview(call)
    assert load.spare() == pytest.approx(0.7)


def test_previews_get_what_finals_leave(book, clock):
    def previews_in_a_minute(talkers):
        load, count = Load(1, STARTER, Limits()), 0
        tracks = book(load, talkers)
        for _ in range(600):
            clock[0] += 0.1
            for track in tracks:
                load.record(track, [Partial(0.0, Transcript(), 0)], 0.0, 1, preview=False)
            if load.affords_preview(tracks[0]):
                load.record(tracks[0], [], 0.5, 1, preview=True)
                count += 1
        return count

    # Each has 0.9 / talkers - 0.2 of a core, for previews of 0.5 s.
    assert list(map(previews_in_a_minute, [1, 3, 5])) == pytest.approx([84, 12, 0], rel=0.12)


@pytest.mark.parametrize(("cores", "threads", "most"), [(1, 1, 3), (2, 1, 6), (16, 4, 9)])
def test_the_second_pass_takes_cores_and_has_one_queue(cores, threads, most):
    # A track takes 0.2 of a core, and 0.095 of the pass's time on each of its threads.
    assert Load(cores, Cost(0.0, 0.2, 0.095, threads), Limits()).capacity == most


def test_capacity_follows_what_second_passes_take():
    load = Load(4, NATIVE._replace(second_pass=0.01), Limits())
    for _ in range(200):
        load.record_pass(work=1.6, seconds=4)
    assert load.capacity == 2
