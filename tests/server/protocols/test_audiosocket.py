import socket
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.live_server import AUDIO, DTMF, HANG_UP, audiosocket_start, frame, pieces
from tests.server.clients import (
    FIRST,
    PATIENCE,
    final_words,
    library_words,
    new_id,
    open_socket,
    pcm,
    request,
    text_of,
    until_end,
)


def call(server, id, data, size=1 << 20):
    with open_socket(server, f"/events?call={id}") as subscriber:
        with socket.create_connection(("127.0.0.1", server.audiosocket_port)) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for piece in pieces(audiosocket_start(id) + data, size):
                connection.sendall(piece)
        return until_end(subscriber)


def frames(audio, type=AUDIO):
    return b"".join(frame(type, packet) for packet in pieces(audio, 320))


@settings(max_examples=5)
@given(size=st.integers(2, 2000))
def test_frames_may_be_split_anywhere(server, recognizer, size):
    data = frames(pcm(FIRST)) + frame(DTMF, b"#") + frame(0x7F, b"?") + frame(HANG_UP)
    events = call(server, new_id(), data, size)
    assert final_words(events) == library_words(recognizer, pcm(FIRST))
    by_type = {event["type"]: event for event in events}
    assert by_type["dtmf"]["digit"] == "#" and "0x7f" in by_type["error"]["message"]
    assert by_type["end"]["reason"] == "done"


@pytest.mark.parametrize(("tail", "reason"), [(b"", "done"), (b"\x10\x01\x40abc", "dropped")])
def test_wideband_frames_and_a_connection_that_just_closes(server, recognizer, tail, reason):
    audio = pcm(FIRST, 16000)
    events = call(server, new_id(), frames(audio, 0x12) + tail)
    assert final_words(events) == library_words(recognizer, audio, sample_rate=16000)
    assert events[-1]["reason"] == reason


def test_options_are_set_before_the_call_starts(server):
    id = new_id()
    assert request(server, "PUT", f"/calls/{id}", {"hotwords": ["LOAN"]})[0] == 202
    assert request(server, "PUT", f"/calls/{id}", {"graph": "own"})[0] == 202
    events = call(server, id, frames(pcm(FIRST)))
    assert events[0]["graph"] == "own"
    assert text_of(final_words(events)) == FIRST.replace("loan", "LOAN")


def test_anything_but_a_uuid_first_is_hung_up_on(server):
    with socket.create_connection(("127.0.0.1", server.audiosocket_port), PATIENCE) as connection:
        connection.sendall(b"GET")
        with suppress(ConnectionResetError):
            assert connection.recv(10) == frame(HANG_UP)
    assert server.metric("csasr_refused_total", reason="invalid") >= 1
