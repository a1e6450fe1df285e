import json
from itertools import chain, zip_longest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.live_server import exotel_start, media, pieces, twilio_start
from tests.server.clients import (
    FIRST,
    SECOND,
    final_words,
    library_words,
    new_id,
    open_socket,
    pcm,
    stream_call,
    text_of,
    twilio_media,
    two_utterances,
    until_end,
)

_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)


def test_two_tracks_decode_apart_and_every_event_has_its_place(server, recognizer):
    id = new_id()
    both = zip_longest(twilio_media(two_utterances()), twilio_media(pcm(SECOND), "outbound"))
    dtmf = '{"event": "dtmf", "dtmf": {"track": "inbound_track", "digit": "5"}}'
    mark = '{"event": "mark", "mark": {"name": "greeting"}}'
    start = twilio_start(id, tracks=("inbound", "outbound"))
    events = stream_call(server, id, "/twilio", start, *filter(None, chain(*both)), dtmf, mark)
    assert final_words(events) == library_words(recognizer, two_utterances())
    assert final_words(events, "outbound") == library_words(recognizer, pcm(SECOND))
    assert all(event["call"] == id and event["time"] >= 0 and "track" in event for event in events)
    by_type = {event["type"]: event for event in events}
    assert by_type.keys() == {"start", "partial", "switch", "final", "dtmf", "mark", "end"}
    assert (by_type["dtmf"]["digit"], by_type["mark"]["name"]) == ("5", "greeting")
    assert by_type["dtmf"]["time"] == len(two_utterances()) / 16000
    assert (events[0]["type"], events[-1]["reason"], events[-1]["finals"]) == ("start", "done", 3)


@pytest.mark.parametrize("missing", [1, 60])
def test_lost_packets_count_as_silence(server, recognizer, missing):
    id, after = new_id(), len(pcm(FIRST)) // 320 + missing
    packets = twilio_media(pcm(FIRST)) + twilio_media(pcm(SECOND), first=after)
    events = stream_call(server, id, "/twilio", twilio_start(id), *packets)
    whole = pcm(FIRST) + bytes(320 * missing) + pcm(SECOND)
    assert final_words(events) == library_words(recognizer, whole)
    assert events[-1]["time"] == len(whole) / 16000


def test_times_stay_true_over_an_hour_on_hold(server, recognizer):
    id = new_id()
    packets = twilio_media(pcm(FIRST)) + twilio_media(pcm(SECOND), first=3600 * 50)
    events = stream_call(server, id, "/twilio", twilio_start(id), *packets)
    first, second = (event for event in events if event["type"] == "final")
    assert first["text"] == FIRST
    assert final_words([second], shift=3600) == library_words(recognizer, pcm(SECOND))
    assert second["time"] == pytest.approx(3600 + len(pcm(SECOND)) / 16000)


@pytest.mark.parametrize("rate", [8000, 16000, 24000])
def test_exotel_at_each_rate(server, recognizer, rate):
    id, audio = new_id(), pcm(FIRST, rate)
    packets = [media(*one, milliseconds=100) for one in enumerate(pieces(audio, rate // 5))]
    events = stream_call(server, id, "/exotel", exotel_start(id, rate=rate), *packets)
    assert final_words(events) == library_words(recognizer, audio, sample_rate=rate)


def test_exotel_with_its_rate_in_the_url_and_wandering_times_of_day(server, recognizer):
    id, audio = new_id(), pcm(FIRST, 16000)
    packets = [json.loads(media(*one)) for one in enumerate(pieces(audio, 3200))]
    for at, packet in enumerate(packets):
        packet["media"] |= {"chunk": at, "timestamp": 1_700_000_000_000 + 100 * at + at % 3 * 30}
    start = json.dumps({"event": "start", "stream_sid": id, "start": {}})
    events = stream_call(server, id, "/exotel?sample-rate=16000", start, *map(json.dumps, packets))
    assert final_words(events) == library_words(recognizer, audio, sample_rate=16000)


def test_custom_parameters_choose_the_graph_and_hotwords(server):
    id = new_id()
    start = twilio_start(id, {"graph": "own", "hotwords": "LOAN, Branch", "agent": "7"})
    events = stream_call(server, f"MZ{id}", "/twilio", start, *twilio_media(pcm(FIRST)))
    assert events[0]["graph"] == "own"
    assert text_of(final_words(events)) == "मेरा LOAN Branch चाहिए"


def test_a_path_as_hotwords_is_only_a_phrase_and_as_a_graph_is_refused(server, tiny_run, tmp_path):
    (file := tmp_path / "h.txt").write_text("LOAN\n")
    id = new_id()
    start = twilio_start(id, {"hotwords": str(file)})
    events = stream_call(server, id, "/twilio", start, *twilio_media(pcm(FIRST)))
    assert text_of(final_words(events)) == FIRST
    events = stream_call(server, id, "/twilio", twilio_start(id, {"graph": str(tiny_run.graph)}))
    assert events[-1]["reason"] == "invalid" and "no such graph" in events[-1]["message"]


@settings(max_examples=15)
@given(
    event=st.sampled_from(["media", "dtmf", "mark", "start", "clear"]),
    members=_JSON
    | st.fixed_dictionaries(
        {"payload": st.just("") | _JSON},
        optional=dict.fromkeys(["track", "timestamp", "chunk", "digit", "name"], _JSON),
    ),
)
def test_a_bad_message_is_skipped_and_the_call_goes_on(server, event, members):
    id = new_id()
    garbage = [json.dumps({"event": event, event: members}), b"\xff\xfe", "{"]
    garbage.append(media(0, bytes(160)).replace("AAAA", "<?!>", 1))
    events = stream_call(server, id, "/twilio", twilio_start(id), *garbage)
    assert sum(event["type"] == "error" for event in events) >= 3
    assert events[-1]["reason"] == "done"


def test_endless_garbage_ends_the_call_with_its_final(server):
    id = new_id()
    messages = [twilio_start(id), *twilio_media(pcm(SECOND)), *["x"] * 60]
    events = stream_call(server, id, "/twilio", *messages)
    assert (text_of(final_words(events)), events[-1]["reason"]) == (SECOND, "invalid")


def test_subscribers_get_only_the_calls_and_types_that_they_ask_for(server):
    wanted, other = new_id(), new_id()
    with open_socket(server, f"/events?call={wanted}&type=final&type=end") as subscriber:
        for id in (other, wanted):
            stream_call(server, id, "/twilio", twilio_start(id), *twilio_media(pcm(SECOND)))
        events = until_end(subscriber)
    assert [(one["call"], one["type"]) for one in events] == [(wanted, "final"), (wanted, "end")]
