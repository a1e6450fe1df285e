import io
import json

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.live_server import pieces
from tests.server.clients import (
    EOF_MESSAGE,
    FIRST,
    SECOND,
    exchange,
    final_words,
    library_words,
    new_id,
    open_socket,
    pcm,
    receive,
    send_all,
    text_of,
    two_utterances,
    until_closed,
    until_end,
    vosk,
)


@settings(max_examples=6)
@given(size=st.sampled_from([320, 333, 8000, 10**6]) | st.integers(200, 50_000))
def test_each_message_gets_one_reply_and_any_size_gives_the_same_words(server, recognizer, size):
    audio = two_utterances()
    replies = vosk(server, audio, size)
    assert len(replies) == len(pieces(audio, size)) + 1
    assert all(("partial" in reply) != ("text" in reply) for reply in replies)
    assert all({"call", "track", "time"} <= reply.keys() for reply in replies)
    assert final_words(replies) == library_words(recognizer, audio)


def test_partials_come_before_finals_which_have_the_members_of_vosks(server):
    replies = vosk(server, two_utterances(), partial_words=True)
    first, second = (reply for reply in replies if reply.get("text"))
    assert (first["text"], second["text"]) == (FIRST, SECOND)
    assert all({"conf", "start", "end", "word"} <= word.keys() for word in first["result"])
    partials = [reply for reply in replies if reply.get("partial")]
    assert partials
    for reply in partials:
        assert reply["partial"].split() == [word["word"] for word in reply["partial_result"]]
        assert 0 <= reply["stable"] <= len(reply["partial_result"])


def test_a_client_that_reads_only_at_the_end_loses_nothing(server, recognizer):
    audio = (two_utterances() + bytes(16000)) * 4
    with open_socket(server, subprotocols=["ws"]) as socket:
        send_all(socket, b"", *pieces(audio, 3200), '{\n"eof":1 }')
        replies = until_closed(socket)
    assert len(replies) == len(pieces(audio, 3200)) + 2
    assert final_words(replies) == library_words(recognizer, audio)


@pytest.mark.parametrize(("size", "subtype"), [(8000, "PCM_16"), (31, "ULAW")])
def test_a_wav_header_is_no_audio_and_tells_the_format(server, recognizer, size, subtype):
    rate = 16000 if subtype == "PCM_16" else 8000
    audio, wav = pcm(FIRST, rate), io.BytesIO()
    soundfile.write(wav, np.frombuffer(audio, "<i2"), rate, subtype, format="WAV")
    expected = library_words(recognizer, audio, sample_rate=rate)
    assert final_words(vosk(server, wav.getvalue(), size)) == expected


def test_the_config_of_vosks_example_is_taken(server):
    config = {"sample_rate": 16000.0, "words": 0, "model": "/a/path", "unknown": 1}
    last = vosk(server, pcm(FIRST, 16000), phrase_list=["LOAN", "[unk]"], **config)[-1]
    assert last["text"] == FIRST.replace("loan", "LOAN")
    assert "result" not in last


@pytest.mark.parametrize("size", [4000, 10**6])
def test_alternatives_have_vosks_shape(server, size):
    replies = vosk(server, two_utterances(), size, max_alternatives=2)
    lists = [reply["alternatives"] for reply in replies if "partial" not in reply]
    assert " ".join(filter(None, (own[0]["text"] for own in lists))) == f"{FIRST} {SECOND}"
    for own in lists:
        assert 1 <= len(own) <= 2
        for one in own:
            assert one["text"].split() == [word["word"] for word in one.get("result", [])]
            assert 0 <= one["confidence"] <= 1


def test_reset_ends_the_utterance_and_not_the_call(server):
    with open_socket(server) as socket:
        texts = []
        for audio in (b"", pcm(FIRST), pcm(SECOND)):
            exchange(socket, audio)
            socket.send('{"reset" : 1}')
            texts.append(receive(socket)["text"])
    assert texts == ["", FIRST, SECOND]


def test_eof_alone_gets_an_empty_final(server):
    assert [reply["text"] for reply in vosk(server, b"")] == [""]


def test_a_new_config_in_the_middle_of_a_sample_spoils_nothing(server):
    with open_socket(server) as socket:
        exchange(socket, bytes(1001))
        socket.send('{"config": {"script": "latin"}}')
        exchange(socket, b"\0" + pcm(FIRST))
        socket.send(EOF_MESSAGE)
        assert receive(socket)["text"].split()[:3] == ["mera", "loan", "branch"]


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        ("hello", "JSON"),
        ("[" * 5000, "JSON"),
        ('{"event": "connected"}', "/twilio"),
        ('{"config": 5}', "object"),
        ('{"config": {"sample_rate": 7999}}', "sample_rate"),
        ('{"config": {"graph": "/tmp"}}', "default, own"),
        ('{"config": {"script": "greek"}}', "latin"),
        (json.dumps({"config": {"phrase_list": ["loan"] * 1001}}), "1000"),
    ],
    ids=range(8),
)
def test_a_bad_message_is_explained_after_the_final(server, message, complaint):
    with open_socket(server) as socket:
        exchange(socket, pcm(SECOND))
        socket.send(message)
        final, error = until_closed(socket)
        assert socket.close_code in (1008, 1009)
    assert final["text"] == SECOND
    assert complaint in error["error"]


def test_a_dropped_call_still_gives_subscribers_its_final(server):
    id = new_id()
    with open_socket(server, f"/events?call={id}") as subscriber:
        with open_socket(server, f"/?call={id}") as socket:
            exchange(socket, pcm(FIRST))
            socket.socket.shutdown(2)
        events = until_end(subscriber)
    assert text_of(final_words(events)) == FIRST
    assert (events[-1]["reason"], events[-1]["finals"]) == ("dropped", 1)
