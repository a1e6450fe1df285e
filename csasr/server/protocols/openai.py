"""OpenAI's `POST /v1/audio/transcriptions`."""

import asyncio
import re
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError
from pydantic import BaseModel, ConfigDict, Field

from csasr.server import metrics
from csasr.server.config import Limits
from csasr.server.options import CallOptions, split_phrases
from csasr.server.protocols import openai_formats
from csasr.server.protocols.openai_formats import Format, Granularity
from csasr.server.refusal import Refusal, validated
from csasr.server.sockets import Throttle
from csasr.server.switchboard import Switchboard
from csasr.server.uploads import Uploads

_CHUNK_BYTES, _MAX_PARTS = 1 << 16, 2000
_LISTS = ("timestamp_granularities", "keywords")
# A file without a header is known by its suffix. Nothing else of its name is used.
_SUFFIX = re.compile(r"\.[A-Za-z0-9]{1,8}\Z")


class _Fields(BaseModel):
    """Those that mean nothing here, such as `language` and `temperature`, are ignored."""

    model_config = ConfigDict(defer_build=True)

    file: Path
    model: str = ""
    prompt: str = ""
    keywords: list[str] = Field(default=[])
    response_format: Format = "json"
    timestamp_granularities: list[Granularity] = Field(default=["segment"])
    stream: bool = False


async def serve(board: Switchboard, uploads: Uploads, request: web.Request) -> web.StreamResponse:
    board.check_open()
    limits, transport = board.limits, request.transport
    if (request.content_length or 0) > limits.max_upload_bytes + limits.max_message_bytes:
        raise _too_large("file", limits.max_upload_bytes)
    with uploads.slot(), TemporaryDirectory(prefix="csasr-") as folder:
        board.working.add(transport)
        try:
            form = await _received(request, Path(folder), limits)
            fields = validated(_Fields, form)
            implied: dict[str, Any] = {}
            if phrases := split_phrases("\n".join([fields.prompt, *fields.keywords])):
                implied["hotwords"] = phrases
            if fields.model in board.catalogue.names:
                implied["graph"] = fields.model
            options = CallOptions.among(implied | form)
            work = asyncio.create_task(uploads.transcribe(fields.file, options))
            while not (await asyncio.wait([work], timeout=1))[0]:
                if not request.transport:
                    work.cancel()
                    raise Refusal("The client has left.", "idle")
            heard = work.result()
        finally:
            board.working.discard(transport)
    metrics.UPLOADS.inc()
    if fields.stream:
        return await asyncio.to_thread(openai_formats.event_stream, heard, fields.response_format)
    shape = fields.response_format, fields.timestamp_granularities
    return await asyncio.to_thread(openai_formats.response, heard, *shape)


async def _received(request: web.Request, folder: Path, limits: Limits) -> dict[str, Any]:
    if request.content_type != "multipart/form-data":
        raise Refusal("Send multipart/form-data, with the audio as `file`.")
    try:
        return await asyncio.wait_for(_form(request, folder, limits), limits.upload_wait_seconds)
    except asyncio.TimeoutError:
        raise Refusal(f"The upload took over {limits.upload_wait_seconds:g} s.", "idle") from None
    except (AssertionError, ConnectionError, HttpProcessingError, RuntimeError, ValueError):
        raise Refusal("The form is cut short, malformed, or not UTF-8.") from None


async def _form(request: web.Request, folder: Path, limits: Limits) -> dict[str, Any]:
    """Return the fields. `file` is always a path in `folder`, whatever the client has sent."""
    form: dict[str, Any] = {}
    throttle, room, count = Throttle(limits.max_message_rate), limits.max_message_bytes, 0
    parts = await request.multipart()
    while (part := await parts.next()) is not None:
        count += 1
        if not isinstance(part, BodyPartReader) or count > _MAX_PARTS:
            raise Refusal(f"Send a flat form of at most {_MAX_PARTS} fields.")
        name = (part.name or "").removesuffix("[]")
        if name == "file":
            if name in form:
                raise Refusal("Send one file at a time.")
            form[name] = path = folder / "".join(["audio", *_SUFFIX.findall(part.filename or "")])
            with path.open("wb") as file:
                async for chunk in _chunks(part, limits.max_upload_bytes, throttle):
                    file.write(chunk)
            continue
        value = b"".join([chunk async for chunk in _chunks(part, room, throttle)])
        room -= len(value)
        form[name] = [*form.get(name, []), value.decode()] if name in _LISTS else value.decode()
    return form


async def _chunks(part: BodyPartReader, most: int, throttle: Throttle) -> AsyncIterator[bytes]:
    size = 0
    while not part.at_eof():
        chunk = await part.read_chunk(_CHUNK_BYTES)
        size += len(chunk)
        if size > most:
            raise _too_large(part.name or "", most)
        if throttle.is_due(len(chunk)):
            await throttle.rest()
        yield chunk


def _too_large(name: str, most: int) -> Refusal:
    return Refusal(f"{name!r:.40} has over {most} bytes. Compress it or split it.", "too_large")
