"""Plain clients of each protocol, on other libraries than the server's."""

import http.client
import io
import json
import time
import uuid
from contextlib import suppress
from functools import cache

import numpy as np
import openai
import soundfile
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.live_server import from_mulaw, media, pieces, to_mulaw
from csasr.audio.reading import resample, to_pcm16
from csasr.recognizer.live.events import Final
from tests.tiny_recipe import say

FIRST, SECOND = "मेरा loan branch चाहिए", "जल्दी खाता चाहिए"
EOF_MESSAGE, STOP = '{"eof" : 1}', '{"event": "stop"}'
PATIENCE = 120


@cache
def pcm(text, rate=8000):
    """Return speech in whole 20 ms packets, which mu-law leaves as it is if the rate is 8 kHz."""
    if rate != 8000:
        samples = resample(say(text)[0], 8000, rate)
        return to_pcm16(samples[: len(samples) // (rate // 50) * (rate // 50)]).tobytes()
    audio = from_mulaw(to_mulaw(to_pcm16(say(text)[0]).tobytes()))
    return audio[: len(audio) // 320 * 320]


def two_utterances():
    return pcm(FIRST) + bytes(24000) + pcm(SECOND)


def library_words(recognizer, audio, *arguments, **options):
    """Return the words that the library hears without a server."""
    stream = recognizer.stream(*arguments, **options)
    finals = [e for e in stream.push(audio) + stream.finish() if isinstance(e, Final)]
    words = timed(word for final in finals for word in final.to_json()["words"])
    assert words
    return words


def timed(words, shift=0.0):
    return [(w["word"], w["lang"], round(w["start"] - shift, 2)) for w in words]


def final_words(messages, track="inbound", shift=0.0):
    """Return the words of Vosk's replies, or of a subscriber's events."""
    own = [one for one in messages if one.get("track") == track and one.get("type") != "partial"]
    return timed((w for one in own for w in one.get("words", one.get("result", []))), shift)


def text_of(words):
    return " ".join(word for word, *_ in words)


def new_id():
    return str(uuid.uuid4())


def open_socket(server, path="/", **options):
    options = {"max_queue": None, "open_timeout": PATIENCE} | options
    return connect(server.ws + path, proxy=None, **options)


def receive(socket):
    return json.loads(socket.recv(PATIENCE))


def until_closed(socket):
    messages = []
    with suppress(ConnectionClosed):
        while True:
            messages.append(receive(socket))
    return messages


def until_end(subscriber):
    events = [receive(subscriber)]
    while events[-1]["type"] != "end":
        events.append(receive(subscriber))
    return events


def exchange(socket, audio, size=4000):
    """Send audio as Vosk's example client does, and return the replies."""
    return [socket.send(piece) or receive(socket) for piece in pieces(audio, size)]


def vosk(server, audio, size=4000, path="/", **config):
    with open_socket(server, path) as socket:
        if config:
            socket.send(json.dumps({"config": config}))
        replies = exchange(socket, audio, size)
        socket.send(EOF_MESSAGE)
        replies += until_closed(socket)
        assert socket.close_code == 1000, replies
    return replies


def twilio_media(audio, track="inbound", first=0):
    packets = enumerate(pieces(to_mulaw(audio), 160), start=first)
    return [media(number, packet, track) for number, packet in packets]


def send_all(socket, *messages):
    for message in messages:
        socket.send(message)


def stream_call(server, id, path, *messages, events="/events?"):
    """Send a whole media stream, and return its events."""
    with open_socket(server, f"{events}call={id}") as subscriber:
        with open_socket(server, path) as socket, suppress(ConnectionClosed):
            send_all(socket, '{"event": "connected"}', *messages, STOP)
            assert until_closed(socket) == []
        return until_end(subscriber)


def request(server, method, path, body=None, **headers):
    """Return the status, the body, as JSON if it is, and the headers."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)
    body = body if body is None or isinstance(body, bytes) else json.dumps(body)
    connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
    response = connection.getresponse()
    content = response.read().decode()
    connection.close()
    is_json = response.headers.get_content_type() == "application/json"
    return response.status, json.loads(content) if is_json else content, response.headers


def wav(*channels, format="WAV"):
    size, file = max(map(len, channels)), io.BytesIO()
    samples = [np.frombuffer(channel.ljust(size, b"\0"), "<i2") for channel in channels]
    soundfile.write(file, np.stack(samples, axis=1), 8000, format=format)
    return "call.wav", file.getvalue()


def transcribe(server, file, **options):
    http = openai.DefaultHttpxClient(trust_env=False)
    key = server.token or "none"
    with openai.OpenAI(
        base_url=f"{server.url}/v1", api_key=key, max_retries=0, http_client=http
    ) as client:
        answer = client.audio.transcriptions.create(file=file, **{"model": "whisper-1"} | options)
        return list(answer) if options.get("stream") else answer


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_audio(server, id, seconds):
    def has_come():
        calls = request(server, "GET", "/calls")[1]["calls"]
        return any(call["call"] == id and call["time"] >= seconds - 0.001 for call in calls)

    wait_until(has_come)
