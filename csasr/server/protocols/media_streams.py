"""Twilio's Media Streams, and Exotel's, which have the same events with keys in snake case."""

from binascii import a2b_base64
from collections.abc import Mapping
from typing import Any

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from csasr.audio.packets import MAX_RATE, MIN_RATE, Encoding
from csasr.server.access import token_of
from csasr.server.call import INBOUND, Call
from csasr.server.options import CallOptions, json_object
from csasr.server.refusal import Refusal, validated
from csasr.server.sockets import Socket
from csasr.server.switchboard import Switchboard
from csasr.server.track import AudioFormat, Track

_TRACKS = {name + end: name for name in (INBOUND, "outbound") for end in ("", "_track")}
# Timestamps may wander by this many seconds while no chunk is missing.
_JITTER = 0.1
# A first timestamp past this is a time of day, and a later one is wrong.
_MAX_SECONDS = 7 * 24 * 3600.0
_MAX_NOTE_LETTERS = 256


class _Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, defer_build=True)


class _Format(_Message):
    encoding: str = ""
    sample_rate: int | None = Field(default=None, ge=MIN_RATE, le=MAX_RATE)
    channels: int = Field(default=1, ge=1, le=1)


class _Start(_Message):
    call_sid: str | None = None
    stream_sid: str | None = None
    tracks: list[str] | None = None
    custom_parameters: dict[str, Any] | None = None
    media_format: _Format | None = None


async def serve(board: Switchboard, protocol: str, request: web.Request) -> web.StreamResponse:
    token = token_of(request)
    if token is not None:
        board.access.check_token(token)
    socket = Socket(request, board.limits)
    await socket.accept()
    session = _Session(board, Call(board, protocol, socket.transport), request.query, token)
    await socket.close(await session.call.attend(session.read(socket)))
    return socket.response


class _Session:
    def __init__(
        self, board: Switchboard, call: Call, query: Mapping[str, str], token: str | None
    ) -> None:
        self._board, self.call, self._query, self._token = board, call, query, token
        self._format = AudioFormat()
        self._origin: float | None = None
        self._chunks: dict[Track, int] = {}

    async def read(self, socket: Socket) -> bool:
        while message := await socket.receive():
            if not self.call.tracks:
                await self._start(json_object(message.data))
                continue
            try:
                members = json_object(message.data)
                event = members.get("event")
                if event == "media":
                    track = self._hear(members["media"])
                    if track.work and track.backlog > self.call.limits.max_backlog:
                        await track.settle()
                elif event == "stop":
                    return True
                elif event == "dtmf":
                    self._note("dtmf", "digit", members["dtmf"])
                elif event == "mark":
                    self._note("mark", "name", members["mark"])
            except Refusal as refusal:
                self.call.skip(str(refusal))
            except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
                self.call.skip(f"A member of the {event} event is missing or malformed.")
        return False

    async def _start(self, members: dict[str, Any]) -> None:
        if members.get("event") == "connected":
            return
        if members.get("event") != "start" or not isinstance(members.get("start"), dict):
            raise Refusal("A stream begins with the events connected and start.")
        start = validated(_Start, members | members["start"])
        parameters = {**self._query, **(start.custom_parameters or {})}
        self._board.access.check_token(self._token or parameters.get("token"))
        # Exotel's URL names the rate, and its start event should repeat it.
        asked = validated(_Format, {"sample_rate": parameters.get("sample-rate")})
        given = start.media_format or _Format()
        rate = given.sample_rate or asked.sample_rate or 8000
        self._format = AudioFormat(self._encoding(given.encoding.lower()), rate)
        names = [
            name for name in (parameters.get("call"), start.call_sid, start.stream_sid) if name
        ]
        if not names:
            raise Refusal("The start event names neither its call nor its stream.")
        tracks = dict.fromkeys(_TRACKS[name] for name in start.tracks or () if name in _TRACKS)
        await self.call.start(names, list(tracks) or [INBOUND], CallOptions.among(parameters))

    def _encoding(self, name: str) -> Encoding:
        if "ulaw" in name or (not name and self.call.protocol == "twilio"):
            return "mulaw"
        if "alaw" in name:
            return "alaw"
        # Exotel's "base64" says how its PCM is wrapped.
        if name in ("", "base64", "raw") or any(pcm in name for pcm in ("slin", "l16", "pcm")):
            return "pcm16"
        raise Refusal("The media's encoding must be mu-law, A-law or 16-bit PCM.")

    def _hear(self, media: dict[str, Any]) -> Track:
        packet = a2b_base64(media["payload"])
        # It skips stray characters. `b64decode` would find them, but takes five times as long.
        if len(media["payload"]) != (len(packet) + 2) // 3 * 4:
            raise Refusal("Its payload is not base64.")
        track = self.call.track(_TRACKS[media.get("track", INBOUND)])
        track.set_format(self._format)
        if (timestamp := media.get("timestamp")) is not None:
            second, chunk = int(float(timestamp)) / 1000, int(media.get("chunk", 0))
            if self._origin is None:
                self._origin = second if second > _MAX_SECONDS else 0.0
            second -= self._origin
            if second > _MAX_SECONDS:
                raise Refusal("Its timestamp lies over a week after the start.")
            lost = chunk > self._chunks.get(track, chunk) + 1
            self._chunks[track] = chunk
            if second - track.seconds > (0 if lost else _JITTER):
                track.skip_to(second)
        track.feed(packet)
        return track

    def _note(self, type: str, key: str, members: dict[str, Any]) -> None:
        track = self.call.tracks.get(_TRACKS[members.get("track", INBOUND)])
        self.call.publish(type, track, **{key: str(members[key])[:_MAX_NOTE_LETTERS]})
