"""The server's life: loading, listening, and a shutdown that delivers the finals first."""

import asyncio
import gc
import logging
import signal
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic

from aiohttp import web

from csasr.cores import usable_cores
from csasr.errors import CsasrError
from csasr.runtime.named_models import open_model
from csasr.server.access import Access
from csasr.server.catalogue import Catalogue
from csasr.server.config import ServerConfig
from csasr.server.load import Load
from csasr.server.outlets import JsonLines, Outlets
from csasr.server.protocols import audiosocket
from csasr.server.refusal import Refusal
from csasr.server.routes import Routes
from csasr.server.scheduler import Scheduler
from csasr.server.switchboard import Switchboard
from csasr.server.upload_worker import RescorerLoader
from csasr.server.uploads import Uploads
from csasr.server.warm_up import rehearsed_cost, rehearsed_pass

logger = logging.getLogger(__name__)

# Beyond these, a natively streaming model's rounds mostly wait for the interpreter lock.
_MAX_NATIVE_THREADS = 4
_MAX_PASS_THREADS = 4
_BACKLOG, _PARTING_SECONDS = 1024, 4.0


async def serve(
    config: ServerConfig,
    announce: Callable[[str], None],
    load_rescorer: RescorerLoader | None = None,
) -> bool:
    """Serve until SIGTERM or SIGINT, and tell whether every call's finals were sent out.

    Args:
        announce: Is given the lines that say where the server listens, once it is ready.
        load_rescorer: Loads the second pass, for finals and for uploads.
    """
    limits, loop = config.limits, asyncio.get_running_loop()
    # These quote what a client sent, which may hold a token.
    logging.getLogger("aiohttp").setLevel(logging.CRITICAL)
    access, tls = Access(config), _tls(config)
    http = _bind(config.host, config.port)
    tcp = None if config.audiosocket_port is None else _bind(config.host, config.audiosocket_port)
    lines = JsonLines(config.jsonl, limits.max_queue_bytes) if config.jsonl else None
    board, uploads = _load(config, access, Outlets(lines), load_rescorer)
    routes = Routes(board, uploads)
    runner = web.AppRunner(
        routes.application(),
        access_log=None,
        auto_decompress=False,
        keepalive_timeout=limits.start_seconds,
        shutdown_timeout=0.1,
    )
    await runner.setup()
    assert runner.server
    accept = partial(_accept, runner.server, board)
    listeners = [await loop.create_server(accept, sock=http, ssl=tls, backlog=_BACKLOG)]
    where = [f"Listening on {'https' if tls else 'http'}://{_address(http)}"]
    if tcp:
        attend = partial(audiosocket.serve, board)
        listeners.append(await asyncio.start_server(attend, sock=tcp, backlog=_BACKLOG))
        where.append(f"AudioSocket on {_address(tcp)}")
    signals: asyncio.Queue[int] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        loop.add_signal_handler(number, signals.put_nowait, number)
    gc.freeze()  # Or each full collection would walk the vocabulary while calls wait.
    gc.enable()
    logger.info("Room for about %d talking tracks.", min(board.load.capacity, 2 * limits.max_calls))
    announce("\n".join(where))

    while await signals.get() == signal.SIGHUP:
        for name in board.catalogue.names:
            with suppress(Refusal):  # It has been logged.
                await board.catalogue.reload(name)
    for listener in listeners:
        listener.close()
    delivered = await _shut_down(board, uploads, routes)
    await runner.cleanup()
    return delivered


def _load(
    config: ServerConfig, access: Access, outlets: Outlets, load_rescorer: RescorerLoader | None
) -> tuple[Switchboard, Uploads]:
    cores, limits = config.threads or usable_cores(), config.limits
    native = not open_model(config.model).info.config.encoder
    workers = min(cores, _MAX_NATIVE_THREADS) if native and not config.threads else cores
    pass_threads = min(max(1, cores // 2), _MAX_PASS_THREADS)
    rescorer = load_rescorer(pass_threads) if load_rescorer else None
    catalogue = Catalogue(config, 1 if native else cores, rescorer)
    recognizer = catalogue.edition().recognizer
    cost = rehearsed_cost(recognizer)
    if rescorer:
        cost = cost._replace(second_pass=rehearsed_pass(recognizer), pass_threads=pass_threads)
    load = Load(workers, cost, limits)
    board = Switchboard(catalogue, load, Scheduler(load, workers, native), outlets, access, limits)
    return board, Uploads(catalogue, cores, limits, load_rescorer)


def _accept(server: web.Server, board: Switchboard) -> web.RequestHandler:
    """Make room by closing the oldest connections that have started nothing."""
    waiting = [
        one for one in server.connections if one.transport and one.transport not in board.working
    ]
    for connection in waiting[: max(0, len(waiting) + 1 - board.limits.max_waiting)]:
        connection.force_close()
    return server()


async def _shut_down(board: Switchboard, uploads: Uploads, routes: Routes) -> bool:
    limits, lines = board.limits, board.outlets.lines
    board.closing, closing = True, Refusal("The server is shutting down.", "shutdown")
    logger.info("Shutting down, with %d calls running.", len(board.running))
    subscribers = [
        one for one in board.outlets.subscriptions if "final" in one.types and not one.ending
    ]
    await _until(lambda: not board.running, limits.grace_seconds)
    for call in board.connected:
        call.hang_up(closing)
    board.reviser.close_in(min(limits.max_pass_seconds, limits.shutdown_seconds / 2))
    await _until(lambda: not board.running and not uploads.count, limits.shutdown_seconds)
    if unfinished := len(board.running):
        logger.error("%d calls lose their last finals: raise shutdown_seconds.", unfinished)
    uploads.close()
    for subscription in board.outlets.subscriptions:
        subscription.end(closing)
    await _until(lambda: not routes.pending and not (lines and lines.pending), _PARTING_SECONDS)
    board.scheduler.close()
    if unwritten := bool(lines and (lines.pending or lines.lost)):
        logger.error("Not all events were written as JSON lines.")
    # One that has left by itself has no ending.
    if behind := sum(one.is_behind for one in subscribers if one.ending):
        logger.error("%d subscribers read too slowly to get the last events.", behind)
    return not (unfinished or unwritten or behind)


async def _until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = monotonic() + seconds
    while not condition() and monotonic() < deadline:
        await asyncio.sleep(0.01)


def _bind(host: str, port: int) -> socket.socket:
    """Take a port before the model loads, to fail early, but do not listen yet."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        raise CsasrError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another host or port."
        ) from error
    return listener


def _address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _tls(config: ServerConfig) -> ssl.SSLContext | None:
    if not config.tls_cert:
        if config.tls_key:
            raise CsasrError("--tls-key needs its certificate. Add --tls-cert.")
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(config.tls_cert, config.tls_key)
    except OSError as error:
        raise CsasrError(
            f"{config.tls_cert}: cannot be used for TLS: {error.strerror}. "
            "Give a PEM certificate chain, and its key with --tls-key."
        ) from error
    return context
