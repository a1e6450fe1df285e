"""Asterisk's AudioSocket: over TCP, frames of a type, a big-endian length and a payload."""

import asyncio
import logging
import uuid

from csasr.server import metrics
from csasr.server.call import INBOUND, Call
from csasr.server.options import CallOptions
from csasr.server.refusal import Refusal
from csasr.server.sockets import Throttle
from csasr.server.switchboard import Switchboard
from csasr.server.track import AudioFormat

logger = logging.getLogger(__name__)

_HANG_UP, _UUID, _DTMF, _ERROR = 0x00, 0x01, 0x03, 0xFF
_RATES = (8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000)
_AUDIO = {type: AudioFormat("pcm16", rate) for type, rate in enumerate(_RATES, start=0x10)}
_UUID_HEADER = bytes([_UUID, 0, 16])


async def serve(
    board: Switchboard, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    peer = writer.get_extra_info("peername")
    if not peer or not board.access.allows_audiosocket(peer[0]):
        metrics.REFUSED.labels("address").inc()
        logger.warning("AudioSocket: %s needs --audiosocket-allow.", peer and peer[0])
    elif len(board.connected) - len(board.running) >= board.limits.max_waiting:
        metrics.REFUSED.labels("busy").inc()
    else:
        call = Call(board, "audiosocket", writer.transport)
        if await call.attend(_read(call, reader)) and not writer.is_closing():
            writer.write(bytes([_HANG_UP, 0, 0]))
    writer.close()


async def _read(call: Call, reader: asyncio.StreamReader) -> bool:
    throttle = Throttle(call.limits.max_message_rate)
    try:
        if await reader.readexactly(3) != _UUID_HEADER:
            raise Refusal("An AudioSocket call begins with its UUID.")
        id = uuid.UUID(bytes=await reader.readexactly(16))
        await call.start([str(id)], [INBOUND], CallOptions())
        track = call.tracks[INBOUND]
        while True:
            type, high, low = await reader.readexactly(3)
            payload = await reader.readexactly(high << 8 | low)
            if type in _AUDIO:
                track.set_format(_AUDIO[type])
                track.feed(payload)
                if track.work and track.backlog > call.limits.max_backlog:
                    await track.settle()
            elif type == _HANG_UP:
                return True
            elif type == _DTMF:
                call.publish("dtmf", track, digit=payload[:1].decode("latin-1"))
            elif type == _ERROR:
                call.skip(f"Asterisk reports the error 0x{payload[:4].hex()}.")
            else:
                call.skip(f"A frame has the unknown type 0x{type:02x}.")
            if throttle.is_due(len(payload)):
                await throttle.rest()
    except asyncio.IncompleteReadError as error:
        return not error.partial  # Closing between two frames is a way to hang up.
    except OSError:
        return False
