"""The HTTP application: its routes, who may use them, and the shape of its errors."""

import asyncio
import mimetypes
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import orjson
import prometheus_client
from aiohttp import web

from csasr.server import metrics
from csasr.server.access import token_of
from csasr.server.options import CallOptions, checked_id, json_object
from csasr.server.protocols import media_streams, openai, subscribers, vosk
from csasr.server.refusal import Refusal, explained, validated
from csasr.server.switchboard import Switchboard
from csasr.server.uploads import Uploads

_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_PAGE = Path(__file__).with_name("page")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "media-src blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# The websockets among these take the token in a message, and the rest hold no secret.
_WITHOUT_TOKEN = {"/", "/twilio", "/exotel", "/health", "/page/{name}"}


class Routes:
    """`pending` counts the requests and websockets that are still being served."""

    def __init__(self, board: Switchboard, uploads: Uploads) -> None:
        self._board, self._uploads, self.pending = board, uploads, 0
        self._files = {path.name: path.read_bytes() for path in _PAGE.glob("*.*")}

    def application(self) -> web.Application:
        board = self._board
        app = web.Application(
            middlewares=[self._guard], client_max_size=board.limits.max_message_bytes
        )
        app.add_routes(
            [
                web.get("/", self._root),
                web.get("/page/{name}", self._page),
                web.get("/twilio", partial(media_streams.serve, board, "twilio")),
                web.get("/exotel", partial(media_streams.serve, board, "exotel")),
                web.get("/events", partial(subscribers.serve, board)),
                web.post("/v1/audio/transcriptions", partial(openai.serve, board, self._uploads)),
                web.get("/calls", self._calls),
                web.put("/calls/{id}", self._configure),
                web.post("/calls/{id}", self._configure),
                web.get("/graphs", self._graphs),
                web.post("/graphs/{name}/reload", self._reload),
                web.get("/health", self._health),
                web.get("/metrics", self._metrics),
            ]
        )
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: _Handler) -> web.StreamResponse:
        access, headers = self._board.access, dict(_HEADERS)
        self.pending += 1
        try:
            access.check_origin(request)
            if origin := request.headers.get("Origin"):
                headers["Access-Control-Allow-Origin"] = origin
            if origin and request.method == "OPTIONS":
                asked = request.headers.get("Access-Control-Request-Headers", "")
                headers["Access-Control-Allow-Headers"] = asked
                headers["Access-Control-Allow-Methods"] = "GET, POST, PUT"
                return web.Response(status=204, headers=headers)
            resource = request.match_info.route.resource
            if resource and resource.canonical not in _WITHOUT_TOKEN:
                access.check_token(token_of(request))
            response = await handler(request)
        except web.HTTPError as error:
            response = _error(f"{error.reason}.", error.status, None)
        except Exception as error:
            refusal = explained(error)
            metrics.REFUSED.labels(refusal.reason).inc()
            response = _error(str(refusal), refusal.status, refusal.reason)
        finally:
            self.pending -= 1
        if not response.prepared:
            response.headers.update(headers)
        return response

    async def _root(self, request: web.Request) -> web.StreamResponse:
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return await vosk.serve(self._board, request)
        return await self._page(request)

    async def _page(self, request: web.Request) -> web.Response:
        name = request.match_info.get("name", "index.html")
        if name not in self._files:
            raise web.HTTPNotFound
        type, _ = mimetypes.guess_type(name)
        return web.Response(body=self._files[name], content_type=type, charset="utf-8")

    async def _calls(self, _: web.Request) -> web.Response:
        calls = [call.describe() | {"time": round(call.seconds, 3)} for call in self._board.running]
        return _json({"calls": calls})

    async def _configure(self, request: web.Request) -> web.Response:
        id, patience = checked_id(request.match_info["id"]), self._board.limits.start_seconds
        try:
            body = await asyncio.wait_for(request.read(), patience)
        except (asyncio.TimeoutError, ConnectionError):
            raise Refusal(f"The body did not come within {patience:g} s.", "idle") from None
        running = await self._board.configure(id, validated(CallOptions, json_object(body)))
        return _json({"call": id, "running": running}, 200 if running else 202)

    async def _graphs(self, _: web.Request) -> web.Response:
        catalogue = self._board.catalogue
        return _json(
            {"graphs": catalogue.names, "languages": sorted(catalogue.model.tokens.languages)}
        )

    async def _reload(self, request: web.Request) -> web.Response:
        catalogue, name = self._board.catalogue, request.match_info["name"]
        await catalogue.reload(name)
        return _json({"graph": name, "edition": catalogue.edition(name).number})

    async def _health(self, _: web.Request) -> web.Response:
        board, lines = self._board, self._board.outlets.lines
        status = (
            "closing" if board.closing else "losing_events" if lines and lines.failing else "ok"
        )
        body = {
            "status": status,
            "full": not board.has_room(1),
            "calls": len(board.running),
            "token": board.access.needs_token,
        }
        return _json(body, 200 if status == "ok" else 503)

    async def _metrics(self, _: web.Request) -> web.Response:
        headers = {"Content-Type": prometheus_client.CONTENT_TYPE_LATEST}
        return web.Response(body=prometheus_client.generate_latest(), headers=headers)


def _json(body: object, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(body), status=status, content_type="application/json")


def _error(message: str, status: int, code: str | None) -> web.Response:
    """Every error has OpenAI's shape."""
    type = "server_error" if status >= 500 else "invalid_request_error"
    response = _json(
        {"error": {"message": message, "type": type, "param": None, "code": code}}, status
    )
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if status == 503:
        response.headers["Retry-After"] = "1"
    return response
