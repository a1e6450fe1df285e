"""A websocket with limits on the size and the rate of what it reads."""

import asyncio
from contextlib import suppress

import orjson
from aiohttp import WebSocketError, WSCloseCode, WSMessage, WSMsgType, web

from csasr.server.config import Limits
from csasr.server.meter import Meter
from csasr.server.refusal import Refusal

# A long message counts once more for each so many bytes.
_BYTES_PER_MESSAGE = 4096
# How many messages are read before others get a turn on the event loop.
_TURN = 32
_CLOSE_SECONDS = 3.0
_MAX_REASON_BYTES = 123


class Throttle:
    """Slows a connection's reader to a rate of messages, and so in the end its sender."""

    def __init__(self, rate: int) -> None:
        self._meter, self._count = Meter(rate), 0

    def is_due(self, size: int) -> bool:
        """Count a message of so many bytes, and tell whether it is time to `rest`."""
        self._count += 1 + size // _BYTES_PER_MESSAGE
        return self._count >= _TURN

    async def rest(self) -> None:
        excess, self._count = self._meter.add(self._count) - 2 * _TURN, 0
        await asyncio.sleep(excess / self._meter.rate)


class Socket:
    def __init__(self, request: web.Request, limits: Limits) -> None:
        self._request, self._limits = request, limits
        self.transport = request.transport
        self._throttle = Throttle(limits.max_message_rate)
        self.response = web.WebSocketResponse(
            protocols=["ws"],  # Asterisk's Vosk module asks for it.
            autoping=False,  # Pings count against the rate too.
            compress=False,
            max_msg_size=limits.max_message_bytes + 1,
            decode_text=False,
        )

    async def accept(self) -> None:
        if not self.response.can_prepare(self._request):
            raise Refusal("This is a websocket. Connect with ws:// or wss://.")
        await self.response.prepare(self._request)

    async def receive(self) -> WSMessage | None:
        """Return the next text or binary message, either as bytes, or None once it is closed."""
        while True:
            message = await self.response.receive()
            type = message.type
            if type is WSMsgType.ERROR and isinstance(message.data, WebSocketError):
                if message.data.code == WSCloseCode.MESSAGE_TOO_BIG:
                    most = self._limits.max_message_bytes
                    raise Refusal(f"A message has over {most} bytes.", "too_large")
                raise Refusal("A frame breaks the websocket protocol.")
            if type > WSMsgType.PONG or type is WSMsgType.CLOSE:
                return None
            if self._throttle.is_due(len(message.data)):
                await self._throttle.rest()
            if type is WSMsgType.PING:
                await self.send(message.data, WSMsgType.PONG)
            elif type is not WSMsgType.PONG:
                return message

    async def send(self, text: bytes, type: WSMsgType = WSMsgType.TEXT) -> bool:
        """Tell whether the client is still there. What it sent before it left can still be read."""
        try:
            await self.response.send_frame(text, type)
        except ConnectionError:
            return False
        return True

    async def close(self, refusal: Refusal | None, *last: object) -> None:
        """Send the last messages and close, without waiting long for a client that doesn't read."""

        async def take_leave() -> None:
            for message in last:
                await self.send(orjson.dumps(message))
            reason = str(refusal or "").encode()[:_MAX_REASON_BYTES].decode(errors="ignore")
            code = refusal.close_code if refusal else WSCloseCode.OK
            await self.response.close(code=code, message=reason.encode())

        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(take_leave(), _CLOSE_SECONDS)
        if self.transport and self.transport.get_write_buffer_size():
            self.transport.abort()
