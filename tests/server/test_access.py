import base64
import json
import shutil
import socket
import ssl
import subprocess

import pytest
from websockets.exceptions import InvalidStatus

from benchmarks.live_server import exotel_start, twilio_start
from csasr.errors import CsasrError
from csasr.server.access import Access
from csasr.server.config import ServerConfig
from tests.server.clients import (
    PATIENCE,
    SECOND,
    STOP,
    final_words,
    new_id,
    open_socket,
    pcm,
    request,
    send_all,
    stream_call,
    text_of,
    twilio_media,
    until_closed,
    until_end,
    vosk,
)

TOKEN, FRIEND = "a-long-secret", "https://desk.example"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def guarded(start_server):
    options = ["--allow-origin", FRIEND, "--audiosocket-allow", "192.0.2.0/24"]
    with start_server(*options, token=TOKEN) as server:
        yield server


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "asr.example"])
def test_other_addresses_need_a_token(host):
    with pytest.raises(CsasrError, match="CSASR_TOKEN"):
        Access(ServerConfig(host=host))
    assert Access(ServerConfig(host=host, token=TOKEN)).needs_token


def test_the_allow_list_is_of_networks_and_by_default_loopback():
    listed = Access(ServerConfig(audiosocket_allow=["192.0.2.0/24"])).allows_audiosocket
    default = Access(ServerConfig()).allows_audiosocket
    peers = ["192.0.2.7", "::ffff:192.0.2.7", "198.51.100.1", "127.0.0.1", "::1"]
    assert list(map(listed, peers)) == [True, True, False, False, False]
    assert list(map(default, peers)) == [False, False, False, True, True]


def test_an_address_off_the_list_is_closed_on(guarded):
    with socket.create_connection(("127.0.0.1", guarded.audiosocket_port), PATIENCE) as connection:
        assert connection.recv(1) == b""


@pytest.mark.parametrize(
    "route",
    [
        "GET /metrics",
        "GET /calls",
        "GET /graphs",
        "GET /events",
        "PUT /calls/1",
        "POST /graphs/default/reload",
        "POST /v1/audio/transcriptions",
    ],
)
def test_http_needs_the_token(guarded, route):
    for headers in ({}, {"Authorization": "Bearer \xe9"}, {"Authorization": "Basic !"}):
        assert request(guarded, *route.split(), **headers)[0] == 401
    assert request(guarded, *route.split(), **BEARER)[0] in (200, 400)


def test_health_and_the_page_need_none(guarded):
    assert request(guarded, "GET", "/health")[1]["token"] is True
    status, page, headers = request(guarded, "GET", "/")
    assert status == 200 and "<html" in page.lower()
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert request(guarded, "GET", "/page/..%2Froutes.py")[0] == 404


def test_each_protocol_has_its_way_to_give_the_token_and_the_log_keeps_no_secret(guarded):
    assert vosk(guarded, pcm(SECOND), token=TOKEN)[-1]["text"] == SECOND
    assert vosk(guarded, pcm(SECOND), path=f"/?token={TOKEN}")[-1]["text"] == SECOND
    id, events = new_id(), f"/events?token={TOKEN}&"
    start = twilio_start(id, {"token": TOKEN})
    heard = stream_call(guarded, id, "/twilio", start, events=events)
    assert heard[-1]["reason"] == "done" and TOKEN not in json.dumps(heard)
    basic = {"Authorization": f"Basic {base64.b64encode(f'key:{TOKEN}'.encode()).decode()}"}
    with open_socket(guarded, "/exotel", additional_headers=basic) as exotel:
        exotel.send(exotel_start(id))
        exotel.send('{"event": "stop"}')
        assert until_closed(exotel) == [] and exotel.close_code == 1000
    with socket.create_connection(("127.0.0.1", guarded.port), PATIENCE) as connection:
        connection.sendall(f"GET / HTTP/1.1\r\nAuthorization Bearer {TOKEN}\r\n\r\n".encode())
        assert b" 400 " in connection.recv(100)
    assert id in guarded.log and TOKEN not in guarded.log and guarded.log.isascii()


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/", bytes(320)),
        ("/", '{"config": {"token": ["x"]}}'),
        ("/twilio", twilio_start("1")),
        ("/exotel", exotel_start("1", {"token": "wrong"})),
    ],
    ids=range(4),
)
def test_a_call_without_the_token_is_closed(guarded, path, message):
    with open_socket(guarded, path) as connection:
        connection.send(message)
        assert all("error" in reply for reply in until_closed(connection))
        assert connection.close_code == 1008 and "token" in connection.close_reason


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_twilio_over_tls(start_server, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=csasr"
    name = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *name, "-out", cert, "-keyout", key], check=True)
    trust = ssl.create_default_context(cafile=cert)
    with (
        start_server("--tls-cert", cert, "--tls-key", key, token=TOKEN) as server,
        open_socket(server, f"/events?token={TOKEN}", ssl=trust) as subscriber,
        open_socket(server, "/twilio", ssl=trust) as call,
    ):
        send_all(call, twilio_start("T", {"token": TOKEN}), *twilio_media(pcm(SECOND)), STOP)
        assert text_of(final_words(until_end(subscriber))) == SECOND
        assert until_closed(call) == [] and call.close_code == 1000


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1"])
def test_pages_of_other_origins_are_refused(server, guarded, origin):
    for own in (server, guarded):
        for path in ("/", "/twilio", "/events"):
            with pytest.raises(InvalidStatus, match="403"):
                open_socket(own, path, origin=origin, additional_headers=BEARER)
        assert request(own, "POST", "/graphs/default/reload", Origin=origin, **BEARER)[0] == 403
        assert request(own, "GET", "/health", Origin=own.url)[0] == 200


def test_a_listed_origin_passes_a_browsers_preflight(guarded):
    asked = {"Origin": FRIEND, "Access-Control-Request-Headers": "authorization"}
    status, _, headers = request(guarded, "OPTIONS", "/v1/audio/transcriptions", **asked)
    assert (status, headers["Access-Control-Allow-Origin"]) == (204, FRIEND)


def test_without_a_token_a_rebound_name_is_refused(server, guarded):
    rebound = {"Host": "rebound.example", "Origin": "http://rebound.example"}
    assert request(server, "GET", "/calls", **rebound)[0] == 403
    assert request(server, "GET", "/calls", Host=f"localhost:{server.port}")[0] == 200
    assert request(guarded, "GET", "/calls", **rebound, **BEARER)[0] == 200
