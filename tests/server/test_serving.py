"""The server's life: options in mid-call, reloads, limits, slow clients and shutdown."""

import json
import shutil
import signal
import socket
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from subprocess import PIPE, Popen
from types import SimpleNamespace

import pytest

from benchmarks.live_server import (
    PACKET_SECONDS,
    Server,
    from_mulaw,
    pieces,
    to_mulaw,
    twilio_start,
)
from csasr.audio.reading import read_audio, to_pcm16
from tests.server.clients import (
    EOF_MESSAGE,
    FIRST,
    PATIENCE,
    SECOND,
    STOP,
    exchange,
    final_words,
    library_words,
    new_id,
    open_socket,
    pcm,
    receive,
    request,
    send_all,
    stream_call,
    text_of,
    transcribe,
    twilio_media,
    until_closed,
    until_end,
    vosk,
    wait_for_audio,
    wait_until,
    wav,
)
from tests.tiny_recipe import csasr, json_lines


def test_calls_at_once_get_their_own_words(server, recognizer):
    calls = [bytes(320 * at) + pcm((FIRST, SECOND)[at % 2]) for at in range(12)]
    with ThreadPoolExecutor(len(calls)) as pool:
        replies = list(pool.map(lambda audio: vosk(server, audio, 1600), calls))
    assert list(map(final_words, replies)) == [library_words(recognizer, one) for one in calls]
    assert server.metric("csasr_calls_ended_total", protocol="vosk", reason="done") >= len(calls)


def test_the_starter_serves_a_lone_call_however_slow_the_machine(public_data):
    clip = min((public_data / "speech" / "commonvoice-hi" / "audio").iterdir())
    audio = from_mulaw(to_mulaw(to_pcm16(read_audio(clip)[0]).tobytes()))
    with Server("--threads=1", "--set=max_load=0.001", "--set=max_lag=0.001") as server:
        at_once = final_words(vosk(server, audio, 3200))
        with open_socket(server) as call:
            for packet in pieces(audio, 320):
                time.sleep(PACKET_SECONDS)
                call.send(packet)
            call.send(EOF_MESSAGE)
            paced = final_words(until_closed(call))
        start = twilio_start("T", tracks=("inbound", "outbound"))
        events = stream_call(server, "T", "/twilio", start, *twilio_media(audio))
    assert len(at_once) > 2 and at_once == paced == final_words(events)


def test_hotwords_and_the_graph_change_in_mid_call(server):
    id, texts = new_id(), []
    with open_socket(server, f"/?call={id}") as call:
        for change in ({"hotwords": ["LOAN"]}, {"graph": "own"}, {"hotwords": []}, {}):
            replies = exchange(call, pcm(FIRST) + bytes(16000))
            call.send('{"reset": 1}')
            texts.append(text_of(final_words([*replies, receive(call)])))
            assert request(server, "PUT", f"/calls/{id}", change)[0] == 200
        [listed] = (
            one for one in request(server, "GET", "/calls")[1]["calls"] if one["call"] == id
        )
    assert texts == [FIRST, *[FIRST.replace("loan", "LOAN")] * 2, FIRST]
    assert listed["graph"] == "own"


@pytest.mark.parametrize(
    ("body", "complaint"),
    [({"hotword": []}, "'hotwords'"), ({"hotwords": ["a\tb"]}, "weight"), (b"[", "JSON")],
)
def test_bad_options_are_explained(server, body, complaint):
    status, answer, _ = request(server, "PUT", "/calls/1", body)
    assert status == 400 and complaint in answer["error"]["message"]


def test_a_reload_drops_no_call_and_a_failed_one_keeps_the_graph(start_server, tiny_run, tmp_path):
    folder = shutil.copytree(tiny_run.graph, tmp_path / "graph")
    with (
        start_server(f"--graph=desk={folder}") as server,
        open_socket(server, "/?graph=desk") as call,
    ):
        exchange(call, pcm(FIRST)[:9600])
        good = (folder / "HLG.fst").read_bytes()
        (folder / "HLG.fst").write_bytes(good[:100])
        status, answer, _ = request(server, "POST", "/graphs/desk/reload")
        assert status == 500 and "HLG.fst" in answer["error"]["message"]
        assert vosk(server, pcm(FIRST), graph="desk")[-1]["text"] == FIRST
        assert transcribe(server, wav(pcm(FIRST)), model="desk").text == FIRST

        (folder / "HLG.fst").write_bytes(good)
        header = json.loads((header_file := folder / "csasr-graph.json").read_text())
        header["scales"]["word_bonus"] = -1000
        header_file.write_text(json.dumps(header))
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: server.metric("csasr_graph_reloads_total", graph="desk", outcome="done"))
        assert vosk(server, pcm(FIRST), graph="desk")[-1]["text"] != FIRST
        assert transcribe(server, wav(pcm(FIRST)), model="desk").text != FIRST
        exchange(call, pcm(FIRST)[9600:])
        call.send(EOF_MESSAGE)
        assert receive(call)["text"] == FIRST


def test_sigterm_delivers_the_finals_first(start_server, tmp_path):
    lines = tmp_path / "events.jsonl"
    with start_server("--jsonl", lines) as server, ExitStack() as stack:
        paths = ("/events?call=T", "/?call=V", "/twilio", "/")
        subscriber, call, twilio, _ = (stack.enter_context(open_socket(server, p)) for p in paths)
        exchange(call, pcm(FIRST))
        send_all(twilio, twilio_start("T"), *twilio_media(pcm(SECOND)))
        wait_for_audio(server, "T", len(pcm(SECOND)) / 16000)
        assert server.stop() == 0
        assert [reply["text"] for reply in until_closed(call)] == [FIRST]
        assert text_of(final_words(until_closed(subscriber))) == SECOND
        assert until_closed(twilio) == []
        assert {one.close_code for one in (subscriber, call, twilio)} == {1001}
        assert server.log.isascii() and "loan" not in server.log + server.process.stdout.read()
    events = json_lines(lines.read_text(encoding="utf-8"))
    assert {e["call"]: e["text"] for e in events if e["type"] == "final"} == {
        "V": FIRST,
        "T": SECOND,
    }
    assert [event["reason"] for event in events if event["type"] == "end"] == ["shutdown"] * 2
    assert stat.S_IMODE(lines.stat().st_mode) == 0o600


def test_a_subscriber_that_misses_the_last_events_fails_the_exit(start_server):
    mark = json.dumps({"event": "mark", "mark": {"name": "क" * 256}})
    with start_server(
        "--set=max_queue_bytes=100000000", "--set=max_message_rate=1000000"
    ) as server:
        narrow = socket.socket()
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        narrow.connect(("127.0.0.1", server.port))
        with open_socket(server, "/events", sock=narrow, max_queue=1, close_timeout=0):
            events = "/events?type=end&"
            stream_call(server, "M", "/twilio", twilio_start("M"), *[mark] * 10_000, events=events)
            assert server.stop() == 1
        assert "1 subscribers read too slowly" in server.log


def test_json_lines_have_standard_output_to_themselves(tiny_run):
    command = [sys.executable, "-m", "csasr", "serve", "--port=0", "--jsonl=-"]
    with Popen([*command, "--model", tiny_run.model], stdout=PIPE, stderr=PIPE, text=True) as own:
        try:
            url = next(line for line in own.stderr if "Listening" in line).split()[-1]
            vosk(SimpleNamespace(ws=url.replace("http", "ws")), b"")
        finally:
            own.terminate()
        assert [event["type"] for event in json_lines(own.stdout.read())] == ["start", "end"]


@pytest.fixture(scope="module")
def small(start_server):
    limits = {"max_waiting": 4, "max_message_bytes": 9000, "max_queue_bytes": 50_000}
    limits |= {"max_presets": 2, "stall_seconds": 0.4, "max_message_rate": 10**6}
    with start_server("--max-calls=2", *(f"--set={k}={v}" for k, v in limits.items())) as server:
        yield server


def test_past_capacity_new_calls_are_turned_away_and_the_others_go_on(small):
    with open_socket(small) as first, open_socket(small) as second:
        for call in (first, second):
            exchange(call, pcm(SECOND)[:4000])
        with open_socket(small) as third:
            third.send(bytes(320))
            assert "capacity" in until_closed(third)[0]["error"] and third.close_code == 1013
        assert stream_call(small, "T", "/twilio", twilio_start("T"))[-1]["reason"] == "busy"
        assert request(small, "GET", "/health")[1]["full"]
        for call in (first, second):
            exchange(call, pcm(SECOND)[4000:])
            call.send(EOF_MESSAGE)
            assert receive(call)["text"] == SECOND
    assert vosk(small, pcm(SECOND))[-1]["text"] == SECOND


def test_connections_that_start_nothing_give_way(small):
    with open_socket(small) as call, ExitStack() as stack:
        exchange(call, bytes(320))
        idlers = []
        for _ in range(8):
            idlers.append(stack.enter_context(socket.create_connection(("127.0.0.1", small.port))))
            assert request(small, "GET", "/health")[0] == 200
        idlers[0].settimeout(PATIENCE)
        assert idlers[0].recv(1) == b""
        call.send(EOF_MESSAGE)
        assert receive(call)["text"] == ""


def test_the_size_of_messages_and_the_number_of_presets_are_limited(small):
    with open_socket(small) as call:
        assert len(exchange(call, bytes(9000), 9000)) == 1
        call.send(bytes(9001))
        assert until_closed(call) == [] and call.close_code == 1009
    assert [request(small, "PUT", f"/calls/{id}", {})[0] for id in "abac"] == [202, 202, 202, 503]
    assert request(small, "PUT", "/calls/a", b" " * 9001)[0] == 413


def test_a_track_whose_packets_stop_gets_its_final_and_can_go_on(small):
    with (
        open_socket(small, "/events?call=S&type=final") as subscriber,
        open_socket(small, "/twilio") as call,
    ):
        send_all(call, twilio_start("S"), *twilio_media(pcm(SECOND)))
        assert receive(subscriber)["words"]
        send_all(call, *twilio_media(pcm(SECOND), first=500), STOP)
        while (final := receive(subscriber))["time"] < 10:
            pass
    assert final["words"][0]["start"] > 10


def test_a_subscriber_that_does_not_read_is_told_what_it_missed_and_hurts_nobody(small):
    mark = json.dumps({"event": "mark", "mark": {"name": "क" * 256}})
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", small.port))
    with (
        open_socket(small, "/events?call=M", sock=narrow, max_queue=1) as slow,
        open_socket(small, "/events?call=M&type=final&type=end") as prompt,
        open_socket(small, "/twilio") as call,
    ):
        call.send(twilio_start("M"))
        while not small.metric("csasr_slow_subscribers_total"):
            send_all(call, *[mark] * 500)
        send_all(call, *twilio_media(pcm(SECOND)), STOP)
        assert final_words(until_end(prompt))
        assert "too slowly" in until_closed(slow)[-1]["message"] and slow.close_code == 1013


def test_idle_calls_and_connections_are_closed(start_server):
    with start_server("--set=start_seconds=2", "--set=idle_seconds=1") as server:
        with open_socket(server) as silent, open_socket(server) as call:
            plain = socket.create_connection(("127.0.0.1", server.port), PATIENCE)
            call.send(pcm(SECOND))
            *replies, error = until_closed(call)
            assert text_of(final_words(replies)) == SECOND and "No audio" in error["error"]
            assert "No call" in until_closed(silent)[0]["error"]
        with plain:
            assert plain.recv(1) == b""
        assert server.metric("csasr_calls_active") == server.metric("csasr_tracks_active") == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--set", "max_call=1"], "max_calls"),
        (["--graph", "a", "--graph", "b"], "NAME=DIR"),
        (["--tls-cert", "missing.pem"], "missing.pem"),
    ],
)
def test_a_bad_option_gets_one_message(arguments, complaint):
    done = csasr("serve", "--port", 0, *arguments, check=False)
    assert done.returncode == 1 and complaint in done.stderr
