"""Latency over the wire, and the most calls that the server keeps prompt: its rated load.

    python benchmarks/live_load.py WORK/data/corpus/test.jsonl --model WORK/exp/model --core 0

The real server runs in another process. Calls start at random within 2 s, talk all the time, and
send 20 ms packets in real time over loopback: as Vosk clients, and as Twilio with a subscriber.

- Latency runs from sending the packet that holds the end of a result's audio time, to that result.
- Word delay runs from a word's true end to the first result from which on it stays. It is taken
  over the words that were recognised correctly, and needs a table with word times.

The server's own admission is lifted, as it is meant to refuse somewhat earlier.
"""

import argparse
import asyncio
import gc
import math
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random
from time import monotonic
from typing import NamedTuple

import aiohttp
import numpy as np
import orjson
import uvloop
from live_calls import Speech, add_arguments, paced, read_table, start_server, talk
from live_server import PACKET_SECONDS, Server, media, pieces, twilio_start

from csasr.text.normalise import normalise

TARGET_MS = 92
RAMP_SECONDS, SEARCH_SECONDS = 2.0, 250.0
SAME_WORD_SECONDS = 0.5
LIFTED = ["--set=max_calls=2000", "--set=max_waiting=2000", "--set=max_load=100"]


class Result(NamedTuple):
    received: float
    time: float
    words: list[str]
    ends: list[float] | None  # Only a final has them.


@dataclass
class Call:
    speech: Speech
    began: float = 0.0
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    sent: list[float] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    whole: bool = False

    def note(self, time: float, text: str, words: list[dict] | None) -> None:
        ends = None if words is None else [word["end"] for word in words]
        self.results.append(Result(monotonic(), time, text.split(), ends))

    def latencies(self, since: float, until: float) -> Iterator[float]:
        for result in self.results:
            packet = math.ceil(result.time / PACKET_SECONDS - 1e-3) - 1
            if 0 <= packet < len(self.sent) - 1 and since <= self.sent[packet] <= until:
                yield result.received - self.sent[packet]

    def word_delays(self) -> Iterator[float]:
        true = [(normalise(word), end) for word, end in self.speech.words]
        shown: list[tuple[str, float]] = []
        for received, _, words, ends in self.results:
            shown = [
                shown[at] if at < len(shown) and shown[at][0] == word else (word, received)
                for at, word in enumerate(words)
            ]
            if ends is None:
                continue
            for (word, since), end in zip(shown, ends, strict=True):
                same = [at for said, at in true if said == normalise(word)]
                if near := [at for at in same if abs(at - end) < SAME_WORD_SECONDS]:
                    yield since - self.began - min(near, key=lambda at: abs(at - end))
            shown = []


async def send_paced(call: Call, socket, messages: list[bytes], type: aiohttp.WSMsgType) -> None:
    async for message in paced(messages, call.began):
        call.sent.append(monotonic())
        await socket.send_frame(message, type)


async def vosk_call(session: aiohttp.ClientSession, call: Call, packets: list[bytes]) -> None:
    async def listen() -> None:
        last, time = "", 0.0
        async for message in socket:
            if message.data == last:
                continue
            last, reply = message.data, orjson.loads(message.data)
            if "text" in reply:
                call.note(time := reply["time"], reply["text"], reply.get("result", []))
            elif "partial" in reply and (reply["partial"] or reply["time"] > time):
                call.note(time := reply["time"], reply["partial"], None)

    async with session.ws_connect("/") as socket:
        listening = asyncio.create_task(listen())
        await send_paced(call, socket, packets, aiohttp.WSMsgType.BINARY)
        await socket.send_str('{"eof" : 1}')
        await listening
        call.whole = socket.close_code == 1000


async def twilio_call(session: aiohttp.ClientSession, call: Call, packets: list[bytes]) -> None:
    async with session.ws_connect("/twilio") as socket:
        await socket.send_str(twilio_start(call.id))
        await send_paced(call, socket, packets, aiohttp.WSMsgType.TEXT)
        await socket.send_str('{"event": "stop"}')
        await socket.receive()
        call.whole = socket.close_code == 1000


async def subscribe(socket: aiohttp.ClientWebSocketResponse, calls: list[Call]) -> None:
    by_id = {call.id: call for call in calls}
    async for message in socket:
        event = orjson.loads(message.data)
        words = event["words"] if event["type"] == "final" else None
        by_id[event["call"]].note(event["time"], event["text"], words)


def packets_of(speech: Speech, protocol: str) -> list[bytes]:
    if protocol == "vosk":
        return pieces(speech.pcm, 320)
    return [media(*packet, "inbound").encode() for packet in enumerate(pieces(speech.mulaw, 160))]


def spent(server: Server) -> np.ndarray:
    """Return the clock, the server's CPU time, and the part of it that went to recognition."""
    work = server.metric("csasr_work_seconds_total")
    return np.array([monotonic(), server.cpu_seconds, work])


async def trial(server: Server, protocol: str, speeches: list[Speech], seconds: float) -> bool:
    """Print a row for so many calls, and tell whether all were served within the target."""
    calls, rng = [Call(speech) for speech in speeches], Random(0)
    packets = [packets_of(speech, protocol) for speech in speeches]
    make_call = vosk_call if protocol == "vosk" else twilio_call

    async def place(call: Call, own: list[bytes]) -> None:
        await asyncio.sleep(rng.uniform(0, RAMP_SECONDS))
        call.began = monotonic()
        await make_call(session, call, own)

    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(server.url, connector=connector) as session:
        if protocol == "twilio":
            socket = await session.ws_connect("/events?type=partial&type=final")
            subscriber = asyncio.create_task(subscribe(socket, calls))
        since = monotonic() + RAMP_SECONDS
        running = asyncio.gather(*map(place, calls, packets), return_exceptions=True)
        await asyncio.sleep(RAMP_SECONDS)
        before = await asyncio.to_thread(spent, server)
        await asyncio.sleep(seconds)
        elapsed, cpu, work = await asyncio.to_thread(spent, server) - before
        await running
        if protocol == "twilio":
            await socket.close()
            await subscriber
    latencies = [one for call in calls for one in call.latencies(since, since + seconds)]
    delays = [one for call in calls for one in call.word_delays()]
    late = [
        sent - call.began - PACKET_SECONDS * number
        for call in calls
        for number, sent in enumerate(call.sent, start=1)
    ]
    failed = sum(not call.whole for call in calls)
    row = [protocol, len(calls), failed, len(latencies), in_ms(latencies, 50, 95, 99)]
    row += [in_ms(delays, 50, 95), f"{cpu / elapsed:.0%} / {work / elapsed:.0%}", in_ms(late, 99)]
    print("|", " | ".join(map(str, row)), "|", flush=True)
    return not failed and bool(latencies) and 1000 * np.percentile(latencies, 95) <= TARGET_MS


def in_ms(seconds: list[float], *percents: int) -> str:
    return " / ".join(
        f"{1000 * np.percentile(seconds, p):.0f}" if seconds else "-" for p in percents
    )


def most_calls(passes: Callable[[int], bool], guess: int, trials: int) -> int:
    """Return the largest count that passed: stride until one passes and one fails, then bisect."""
    good, bad = 0, math.inf
    for _ in range(trials):
        good, bad = (guess, bad) if passes(guess) else (good, guess)
        if bad - good <= max(1, 0.03 * good):
            break
        guess = math.ceil(1.4 * good) if bad == math.inf else (max(good, bad // 3) + bad) // 2
    return good


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add_arguments(parser)
    parser.add_argument("--calls", type=int, nargs="+", help="try just these loads; don't search")
    parser.add_argument(
        "--protocols", nargs="+", choices=["vosk", "twilio"], default=["vosk", "twilio"]
    )
    parser.add_argument("--seconds", type=float, default=16, help="measured at each load")
    args = parser.parse_args()
    clips, length = read_table(args.table), args.seconds + RAMP_SECONDS
    with start_server(args) as server:
        admitted = round(server.metric("csasr_tracks_capacity"))
    print(f"At its start, the server would admit {admitted} tracks.\n")
    print("| Protocol | Calls | Failed | Results | Latency P50 / P95 / P99, ms ", end="")
    print("| Word delay P50 / P95, ms | CPU, all / recogniser | Sender late P99, ms |")
    print("| --- " * 8 + "|")
    rated, guess = {}, admitted
    gc.disable()  # A collection would make the sender late.
    with start_server(args, *LIFTED) as server:
        for protocol in args.protocols:

            def passes(count: int, protocol: str = protocol) -> bool:
                gc.collect()
                speeches = [talk(clips, length, Random(seed)) for seed in range(count)]
                return uvloop.run(trial(server, protocol, speeches, args.seconds))

            for count in args.calls or ():
                passes(count)
            if not args.calls:
                trials = int(SEARCH_SECONDS / len(args.protocols) / (length + RAMP_SECONDS + 1))
                rated[protocol] = most_calls(passes, guess, max(2, trials))
                guess = max(1, rated[protocol])
    for protocol, count in rated.items():
        print(f"\nRated load for {protocol}, with P95 at most {TARGET_MS} ms: {count} calls.")


if __name__ == "__main__":
    main()
