"""The websocket protocol of vosk-server: each message of audio gets exactly one reply."""

import struct
import uuid
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import orjson
from aiohttp import WSMsgType, web
from pydantic import BaseModel, ConfigDict, Field

from csasr.audio.packets import MAX_RATE, MIN_RATE, Encoding
from csasr.recognizer.live.events import Event, Final, Partial
from csasr.results import Transcript
from csasr.server.access import token_of
from csasr.server.call import INBOUND, Call
from csasr.server.options import MAX_ALTERNATIVES, CallOptions, json_object, split_phrases
from csasr.server.refusal import Refusal, validated
from csasr.server.sockets import Socket
from csasr.server.switchboard import Switchboard
from csasr.server.track import AudioFormat, Track

# A live client's reply waits this long for its result, or for most of the time to its next packet.
_PATIENCE, _SHARE_OF_PACKET = 0.1, 0.8
_MAX_WAV_HEADER = 1 << 16
_WAV_ENCODINGS: dict[tuple[int, int], Encoding] = {
    (1, 16): "pcm16",
    (0xFFFE, 16): "pcm16",
    (6, 8): "alaw",
    (7, 8): "mulaw",
}


class _Config(BaseModel):
    """Like Vosk, it ignores the keys that it does not know."""

    model_config = ConfigDict(defer_build=True)

    sample_rate: float = Field(default=8000, ge=MIN_RATE, le=MAX_RATE)
    words: bool = True
    partial_words: bool = False
    max_alternatives: int = Field(default=0, ge=0)
    phrase_list: list[str] | None = None
    model: str | None = None


async def serve(board: Switchboard, request: web.Request) -> web.StreamResponse:
    token = token_of(request)
    if token is not None:
        board.access.check_token(token)
    socket = Socket(request, board.limits)
    await socket.accept()
    session = _Session(board, socket, {**request.query, "token": token})
    refusal = await session.call.attend(session.read())
    last: list[object] = []
    if session.call.tracks and (session.finals or not refusal or refusal.reason == "shutdown"):
        last.append(session.final())
    if refusal and refusal.reason != "shutdown":
        last.append({"error": str(refusal)})
    await socket.close(refusal, *last)
    return socket.response


class _Session:
    def __init__(self, board: Switchboard, socket: Socket, query: Mapping[str, Any]) -> None:
        self._board, self._socket, self._query = board, socket, query
        self.call = Call(board, "vosk", socket.transport, self._take)
        self.finals: list[Final] = []
        self._config = _Config()
        self._partial, self._fresh = Partial(0.0, Transcript(), 0), False
        self._partial_reply = b""
        self._head: bytes | None = b""  # The first bytes, while they may be a WAV header.

    async def read(self) -> bool:
        while message := await self._socket.receive():
            binary = message.type is WSMsgType.BINARY
            command = {} if binary else json_object(message.data)
            if "config" in command:
                await self._configure(command["config"])
                continue
            if not (binary or "eof" in command or "reset" in command):
                raise Refusal(
                    "Send config, eof, reset or binary audio. "
                    "Twilio belongs at /twilio, and Exotel at /exotel."
                )
            if not self.call.tracks:
                await self._configure({})
            track = self.call.tracks[INBOUND]
            if binary:
                await self._hear(track, message.data)
                await self._socket.send(self._reply())
            elif "eof" in command:
                return True
            else:
                track.flush()
                await track.settle()
                await self._socket.send(orjson.dumps(self.final()))
        return False

    def final(self) -> dict[str, Any]:
        """Return all finals that the client has not had as one, which may be empty."""
        finals, self.finals = self.finals, []
        time = finals[-1].time if finals else self.call.seconds
        if not self._config.max_alternatives:
            return self._result([final.transcript for final in finals]) | self._place(time)
        lists = [final.alternatives for final in finals if final.alternatives]
        count = min(self._config.max_alternatives, max(map(len, lists), default=1))
        ranks = [[own[rank if rank < len(own) else 0] for own in lists] for rank in range(count)]
        alternatives = [
            self._result([one.transcript for one in rank])
            | {"confidence": round(float(prod(one.conf for one in rank)), 3)}
            for rank in ranks
        ]
        return {"alternatives": alternatives} | self._place(time)

    async def _configure(self, given: object) -> None:
        if not isinstance(given, dict):
            raise Refusal('config is an object, such as {"sample_rate": 16000}.')
        starting = not self.call.tracks
        if starting:
            given = {**self._query, **given}
            self._board.access.check_token(given["token"])
        newer = validated(_Config, given)
        self._config = self._config.model_copy(update=newer.model_dump(exclude_unset=True))
        self._partial_reply = b""
        implied: dict[str, Any] = {}
        if newer.phrase_list is not None:
            listed = (phrase for phrase in newer.phrase_list if phrase != "[unk]")
            implied["hotwords"] = split_phrases("\n".join(listed))
        if newer.max_alternatives:
            implied["alternatives"] = min(newer.max_alternatives, MAX_ALTERNATIVES)
        if newer.model in self._board.catalogue.names:
            implied["graph"] = newer.model
        options = CallOptions.among(implied | given)
        if starting:
            await self.call.start([given.get("call") or uuid.uuid4().hex], [INBOUND], options)
        else:
            await self.call.update(options)
        if "sample_rate" in given:
            self.call.tracks[INBOUND].set_format(AudioFormat("pcm16", round(newer.sample_rate)))

    async def _hear(self, track: Track, packet: bytes) -> None:
        """A file's sender waits for each result. A live one is never kept from its next packet."""
        if self._head is not None:
            packet = self._without_header(track, self._head + packet)
        was_busy, before = track.work, track.seconds
        track.feed(packet)
        if not track.work:
            return
        if track.ahead or track.backlog > self.call.limits.max_backlog:
            await track.settle()
        elif not (was_busy or self._fresh or self.finals):
            await track.hear_out(max(_PATIENCE, _SHARE_OF_PACKET * (track.seconds - before)))

    def _without_header(self, track: Track, head: bytes) -> bytes:
        """Several of Vosk's example clients send a WAV file whole."""
        self._head = None
        if not b"RIFF".startswith(head[:4]):
            return head
        format_at, data_at = head.find(b"fmt "), head.find(b"data")
        if not 0 < format_at < data_at - 23 or len(head) < data_at + 8:
            if len(head) > _MAX_WAV_HEADER:
                raise Refusal("The WAV header is damaged. Send the samples without it.")
            self._head = head
            return b""
        tag, channels, rate, bits = struct.unpack_from("<HHI6xH", head, format_at + 8)
        if channels != 1 or (tag, bits) not in _WAV_ENCODINGS or not MIN_RATE <= rate <= MAX_RATE:
            raise Refusal("Send mono 16-bit audio, or upload the file to /v1/audio/transcriptions.")
        track.set_format(AudioFormat(_WAV_ENCODINGS[tag, bits], rate))
        return head[data_at + 8 :]

    def _take(self, event: Event) -> None:
        if isinstance(event, Final):
            self.finals.append(event)
            self._partial, self._partial_reply = Partial(event.time, Transcript(), 0), b""
        elif isinstance(event, Partial):
            self._partial, self._partial_reply, self._fresh = event, b"", True

    def _reply(self) -> bytes:
        self._fresh = False
        if self.finals:
            return orjson.dumps(self.final())
        if not self._partial_reply:
            partial = self._partial
            reply = {"partial": partial.transcript.text, "stable": partial.stable}
            if self._config.partial_words:
                reply["partial_result"] = partial.to_json()["words"]
            self._partial_reply = orjson.dumps(reply | self._place(partial.time))
        return self._partial_reply

    def _result(self, parts: Sequence[Transcript]) -> dict[str, Any]:
        said = Transcript(tuple(word for part in parts for word in part.words)).to_json()
        words = {"result": said["words"]} if said["words"] and self._config.words else {}
        return words | {"text": said["text"]}

    def _place(self, time: float) -> dict[str, Any]:
        return {"call": self.call.names[0], "track": INBOUND, "time": round(time, 4)}
