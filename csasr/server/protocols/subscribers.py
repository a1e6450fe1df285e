"""The websocket that sends calls' events, each as one JSON object."""

import asyncio

from aiohttp import web

from csasr.server import metrics
from csasr.server.options import checked_id
from csasr.server.outlets import Subscription
from csasr.server.refusal import Refusal
from csasr.server.sockets import Socket
from csasr.server.switchboard import Switchboard

TYPES = ("start", "partial", "switch", "final", "dtmf", "mark", "error", "end")


async def serve(board: Switchboard, request: web.Request) -> web.StreamResponse:
    board.check_open()
    subscriptions, limits = board.outlets.subscriptions, board.limits
    calls = [checked_id(id) for id in request.query.getall("call", [])]
    types = request.query.getall("type", TYPES)
    if not set(types) <= set(TYPES):
        raise Refusal(f"The types of events are: {', '.join(TYPES)}.")
    if unknown := request.query.keys() - {"call", "type", "token"}:
        raise Refusal(f"Filter by call or by type, not by {min(unknown)!r:.40}.")
    if len(subscriptions) >= limits.max_subscribers:
        raise Refusal(f"There are already {limits.max_subscribers} subscribers.", "busy")
    socket = Socket(request, limits)
    # Before the handshake, so that a client that is connected misses nothing.
    subscriptions.add(subscription := Subscription(calls, types, limits.max_queue_bytes))
    board.working.add(socket.transport)
    try:
        with metrics.SUBSCRIBERS.track_inprogress():
            await socket.accept()
            await _attend(socket, subscription, limits.idle_seconds)
    finally:
        subscriptions.discard(subscription)
        board.working.discard(socket.transport)
    return socket.response


async def _attend(socket: Socket, subscription: Subscription, patience: float) -> None:
    """One that is cut off has `patience` seconds or more to read what was queued before."""
    tasks = [asyncio.create_task(job) for job in (_send(socket, subscription), _drain(socket))]
    while True:
        was_ended = subscription.ending
        done, _ = await asyncio.wait(tasks, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
        if done or was_ended:
            break
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    ending = subscription.ending
    notice = {"type": "error", "call": None, "track": None, "time": None, "message": str(ending)}
    await socket.close(ending, *[notice] * bool(ending and ending.reason != "shutdown"))


async def _send(socket: Socket, subscription: Subscription) -> None:
    while await socket.send(await subscription.get()):
        pass


async def _drain(socket: Socket) -> None:
    while await socket.receive():
        pass
