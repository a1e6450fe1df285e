"""A long run with misbehaving clients: is any final lost, and does memory stay flat?

    python benchmarks/soak.py WORK/data/corpus/test.jsonl --model WORK/exp/model --calls 50

So many lines each place one call after another, over all four protocols. Calls stall and catch
up, send garbage, and drop in mid-word. Other connections send only garbage, and one subscriber
never reads. What each call should give is decoded beforehand, by the library without a server.
A final is lost if no result with words overlaps it: at a subscriber, in the JSON lines, or for a
Vosk call that ended in order, at its client.
"""

import argparse
import asyncio
import sys
import tempfile
import uuid
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from random import Random
from socket import SHUT_WR
from time import monotonic
from typing import NamedTuple

import aiohttp
import orjson
import uvloop
from kaldialign import edit_distance
from live_calls import Speech, add_arguments, paced, read_table, start_server, talk
from live_server import (
    AUDIO,
    HANG_UP,
    PACKET_SECONDS,
    Server,
    audiosocket_start,
    exotel_start,
    frame,
    media,
    pieces,
    twilio_start,
)

from csasr import Recognizer
from csasr.recognizer.live.events import Final

PROTOCOLS = ("vosk", "twilio", "exotel", "audiosocket")
SCRIPTS, CALL_SECONDS = 12, (6, 40)
STALL_SECONDS = (0.5, 3.0)
FAULT_SHARE = 0.3  # Of calls, for each kind of fault.
READINGS = 10


class Said(NamedTuple):
    text: str
    start: float
    end: float

    @classmethod
    def of(cls, words: list[dict]) -> "Said":
        return cls(" ".join(word["word"] for word in words), words[0]["start"], words[-1]["end"])


class Script(NamedTuple):
    speech: Speech
    finals: list[Said]


def write_script(recognizer: Recognizer, speech: Speech) -> Script:
    stream = recognizer.stream()
    events = stream.push(speech.pcm) + stream.finish()
    finals = [event.to_json()["words"] for event in events if isinstance(event, Final)]
    return Script(speech, [Said.of(words) for words in finals if words])


class Soak:
    def __init__(
        self, server: Server, session: aiohttp.ClientSession, scripts: list[Script]
    ) -> None:
        self.server, self.session, self.scripts = server, session, scripts
        self.rng, self.counts = Random(0), Counter()
        self.expected: dict[str, list[Said]] = {}
        self.replied: dict[str, list[Said]] = {}
        self.subscribed: dict[str, list[Said]] = defaultdict(list)
        self.endings: dict[str, str] = {}

    async def line(self, until: float) -> None:
        await asyncio.sleep(self.rng.uniform(0, 5))
        while monotonic() < until:
            id, protocol = str(uuid.uuid4()), self.rng.choice(PROTOCOLS)
            speech, self.expected[id] = self.rng.choice(self.scripts)
            place = self.audiosocket_call if protocol == "audiosocket" else self.websocket_call
            with suppress(OSError):  # It was refused, or else it will have lost finals.
                await place(id, protocol, speech, self.happens("drops"))
            while id not in self.endings and monotonic() < until + 2 * CALL_SECONDS[1]:
                await asyncio.sleep(0.05)
            if self.endings.get(id) == "busy":
                await asyncio.sleep(1)

    def happens(self, fault: str) -> bool:
        self.counts[fault] += (does := self.rng.random() < FAULT_SHARE)
        return does

    async def speak(self, send: Callable[..., Awaitable], packets: list, garbage: object) -> None:
        stall_at = self.rng.randrange(len(packets)) if self.happens("stalls") else None
        garbage_at = (
            self.rng.randrange(len(packets)) if garbage and self.happens("garbage") else None
        )
        async for number, packet in paced(list(enumerate(packets)), monotonic()):
            if number == stall_at:
                await asyncio.sleep(self.rng.uniform(*STALL_SECONDS))
            if number == garbage_at:
                await send(garbage)
            await send(packet)

    async def websocket_call(self, id: str, protocol: str, speech: Speech, drop: bool) -> None:
        async def listen() -> list[Said]:
            replies = [one.data async for one in socket if '"result"' in str(one.data)]
            return [Said.of(orjson.loads(reply)["result"]) for reply in replies]

        path = f"/?call={id}" if protocol == "vosk" else f"/{protocol}"
        async with self.session.ws_connect(path) as socket:
            listening = asyncio.create_task(listen())
            if protocol == "vosk":
                await self.speak(socket.send_bytes, pieces(speech.pcm, 320), None)
            else:
                twilio = protocol == "twilio"
                await socket.send_str(twilio_start(id) if twilio else exotel_start(id))
                packets = pieces(speech.mulaw, 160) if twilio else pieces(speech.pcm, 320)
                events = [media(*packet) for packet in enumerate(packets)]
                await self.speak(socket.send_str, events, self.rng.choice(events)[:-9])
            if drop and protocol == "vosk" and self.happens("garbage"):
                await socket.send_str(self.rng.randbytes(20).hex())
            elif drop:
                await asyncio.sleep(PACKET_SECONDS)  # The last packet is still to be written.
                if connection := socket.get_extra_info("socket"):
                    with connection.dup() as plain:
                        plain.shutdown(SHUT_WR)  # With no closing frame.
            else:
                await socket.send_str('{"eof" : 1}' if protocol == "vosk" else '{"event": "stop"}')
            replies = await listening
            if protocol == "vosk" and not drop:
                self.replied[id] = replies

    async def audiosocket_call(self, id: str, _: str, speech: Speech, drop: bool) -> None:
        async def send(data: bytes) -> None:
            if writer.is_closing():
                raise ConnectionResetError
            writer.write(data)

        _, writer = await asyncio.open_connection("127.0.0.1", self.server.audiosocket_port)
        writer.write(audiosocket_start(id))
        frames = [frame(AUDIO, packet) for packet in pieces(speech.pcm, 320)]
        await self.speak(send, frames, frame(0x7F, self.rng.randbytes(50)))
        await send(frames[0][:100] if drop else frame(HANG_UP))
        writer.close()

    async def subscribe(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        async for message in socket:
            event = orjson.loads(message.data)
            if event["type"] == "end":
                self.endings[event["call"]] = event["reason"]
            elif event["type"] == "final" and event["words"]:
                self.subscribed[event["call"]].append(Said.of(event["words"]))

    async def pester(self) -> None:
        """Each minute, a new subscriber that never reads; each second, a connection of garbage."""
        while True:
            async with self.session.ws_connect("/events"):
                for _ in range(60):
                    port = self.rng.choice([self.server.port, self.server.audiosocket_port])
                    _, writer = await asyncio.open_connection("127.0.0.1", port)
                    writer.write(self.rng.randbytes(500))
                    self.counts["connections of garbage"] += 1
                    await asyncio.sleep(1)
                    writer.close()


async def run(server: Server, scripts: list[Script], lines: int, seconds: float) -> Soak:
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(server.url, connector=connector) as session:
        soak, began = Soak(server, session, scripts), monotonic()
        socket = await session.ws_connect("/events")
        subscriber, pest = map(asyncio.create_task, (soak.subscribe(socket), soak.pester()))
        calls = asyncio.gather(*(soak.line(began + seconds) for _ in range(lines)))
        print("| Minute | Calls ended | Running | Memory, MB | Server CPU |\n" + "| --- " * 5 + "|")
        for _ in range(READINGS):
            cpu = server.cpu_seconds
            await asyncio.sleep(seconds / READINGS)
            share = (server.cpu_seconds - cpu) * READINGS / seconds
            running = await asyncio.to_thread(server.metric, "csasr_calls_active")
            row = f"{(monotonic() - began) / 60:.1f} | {len(soak.endings)} | {running:.0f}"
            print(f"| {row} | {server.megabytes:.0f} | {share:.0%} |", flush=True)
        await calls
        pest.cancel()
        subscriber.cancel()
    return soak


def compare(name: str, expected: dict[str, list[Said]], got: dict[str, list[Said]]) -> int:
    """Print a row for one outlet, and return how many finals it lost."""
    count = lost = words = changed = 0
    for id, finals in expected.items():
        own = got.get(id, [])
        count += len(finals)
        lost += sum(not any(a.start <= b.end and b.start <= a.end for b in own) for a in finals)
        wanted, given = (" ".join(said.text for said in side).split() for side in (finals, own))
        words, changed = words + len(wanted), changed + edit_distance(wanted, given)["total"]
    print(f"| {name} | {len(expected)} | {count} | {lost} | {changed} of {words} |")
    return lost


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add_arguments(parser)
    parser.add_argument("--calls", type=int, required=True, help="at once")
    parser.add_argument("--minutes", type=float, default=30)
    args = parser.parse_args()
    clips, rng = read_table(args.table), Random(0)
    recognizer = Recognizer.load(args.model, args.graph)
    speeches = [talk(clips, rng.uniform(*CALL_SECONDS), rng) for _ in range(SCRIPTS)]
    scripts = [write_script(recognizer, speech) for speech in speeches]
    with (
        tempfile.NamedTemporaryFile() as lines,
        start_server(args, "--jsonl", lines.name) as server,
    ):
        soak = uvloop.run(run(server, scripts, args.calls, 60 * args.minutes))
        timed = server.metric("csasr_latency_seconds_count")
        prompt = server.metric("csasr_latency_seconds_bucket", le="0.092") / timed
        status, written = server.stop(), defaultdict(list)
        for event in map(orjson.loads, Path(lines.name).read_bytes().splitlines()):
            if event["type"] == "final" and event["words"]:
                written[event["call"]].append(Said.of(event["words"]))
        faults = server.log.count(" in the server:")
    print(f"\nFaults made: {dict(soak.counts)}. Endings: {dict(Counter(soak.endings.values()))}.")
    print(f"{prompt:.1%} of results took the server at most 92 ms. It logged {faults} failures.")
    print("\n| Outlet | Calls | Finals | Lost | Words that differ |\n" + "| --- " * 5 + "|")
    admitted = {id: own for id, own in soak.expected.items() if soak.endings.get(id) != "busy"}
    lost = compare("Subscriber", admitted, soak.subscribed) + compare(
        "JSON lines", admitted, written
    )
    vosk = {id: admitted[id] for id in soak.replied.keys() & admitted.keys()}
    lost += compare("Vosk replies", vosk, soak.replied)
    return int(bool(lost or status or faults))


if __name__ == "__main__":
    sys.exit(main())
