"""`csasr serve` as a process of its own, and the messages that telephony stacks send to it."""

import base64
import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import urllib.request
import uuid
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import psutil
import soundfile
from prometheus_client.parser import text_string_to_metric_families

PACKET_SECONDS = 0.02
HANG_UP, UUID, DTMF, AUDIO = 0x00, 0x01, 0x03, 0x10


class Server:
    """A server on free ports of this machine, which is killed at the end of a `with` block."""

    program: tuple[str, ...] = ("-m", "csasr")

    def __init__(self, *arguments: object, token: str = "", core: int | None = None) -> None:
        self.token, self._log = token, tempfile.NamedTemporaryFile()  # noqa: SIM115
        command = ["serve", "--port", 0, "--audiosocket-port", 0, *arguments]
        self.process = subprocess.Popen(
            [sys.executable, *self.program, *map(str, command)],
            env=os.environ | {"CSASR_TOKEN": token},
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            preexec_fn=None if core is None else lambda: os.sched_setaffinity(0, [core]),
        )
        http, audiosocket = self.process.stdout.readline(), self.process.stdout.readline()
        if not audiosocket:
            raise RuntimeError(f"The server did not start. {self.log}")
        self.url = http.split()[-1]
        self.ws = self.url.replace("http", "ws")
        self.port, self.audiosocket_port = (int(at.split(":")[-1]) for at in (http, audiosocket))

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    @property
    def log(self) -> str:
        return Path(self._log.name).read_text(encoding="utf-8")

    @property
    def cpu_seconds(self) -> float:
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])

    @property
    def megabytes(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def metric(self, name: str, **labels: str) -> float:
        """Return the sum of the series that have these labels."""
        headers = {"Authorization": f"Bearer {self.token}"}
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(urllib.request.Request(f"{self.url}/metrics", headers=headers)) as page:
            families = text_string_to_metric_families(page.read().decode())
            samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def stop(self) -> int:
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(120)


def to_mulaw(pcm: bytes) -> bytes:
    coded = io.BytesIO()
    soundfile.write(coded, np.frombuffer(pcm, "<i2"), 8000, "ULAW", format="RAW")
    return coded.getvalue()


def from_mulaw(coded: bytes) -> bytes:
    shape = {"samplerate": 8000, "channels": 1, "subtype": "ULAW", "format": "RAW"}
    return soundfile.read(io.BytesIO(coded), dtype="int16", **shape)[0].tobytes()


def pieces(audio: bytes, size: int) -> list[bytes]:
    return [audio[at : at + size] for at in range(0, len(audio), size)]


def twilio_start(
    call: str, parameters: Mapping[str, str] | None = None, tracks: tuple[str, ...] = ("inbound",)
) -> str:
    start = {
        "streamSid": f"MZ{call}",
        "callSid": call,
        "tracks": tracks,
        "customParameters": parameters or {},
        "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1},
    }
    return json.dumps({"event": "start", "sequenceNumber": "1", "start": start})


def exotel_start(call: str, parameters: Mapping[str, str] | None = None, rate: int = 8000) -> str:
    start = {
        "stream_sid": f"S{call}",
        "call_sid": call,
        "custom_parameters": parameters or {},
        "media_format": {"encoding": "base64", "sample_rate": str(rate), "bit_rate": "128kbps"},
    }
    return json.dumps({"event": "start", "sequence_number": 1, "start": start})


def media(number: int, packet: bytes, track: str | None = None, milliseconds: int = 20) -> str:
    """Return the event for a track's packet. They are counted from 0."""
    members = {
        "chunk": str(number + 1),
        "timestamp": str(number * milliseconds),
        "payload": base64.b64encode(packet).decode(),
    }
    return json.dumps({"event": "media", "media": members | ({"track": track} if track else {})})


def frame(type: int, payload: bytes = b"") -> bytes:
    return bytes([type]) + len(payload).to_bytes(2, "big") + payload


def audiosocket_start(call: str) -> bytes:
    return frame(UUID, uuid.UUID(call).bytes)
