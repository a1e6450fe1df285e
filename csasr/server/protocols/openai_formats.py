"""A transcribed upload in each of the response formats of OpenAI's transcription endpoint."""

import html
import math
import zlib
from collections import Counter
from collections.abc import Collection
from statistics import fmean
from string import ascii_uppercase
from typing import Any, Literal

import orjson
from aiohttp import web

from csasr.recognizer.formats import srt_lines
from csasr.results import Transcript
from csasr.server.upload_worker import Heard

Format = Literal["json", "text", "srt", "verbose_json", "vtt", "diarized_json"]
Granularity = Literal["word", "segment"]

_PAUSE, _MIN_CONFIDENCE = 0.6, 1e-4
_LANGUAGE_NAMES = {"hi": "hindi", "en": "english"}

_Segment = tuple[int, Transcript]


def response(heard: Heard, format: Format, granularities: Collection[Granularity]) -> web.Response:
    if format == "srt":
        return web.Response(text="".join(f"{line}\n" for line in srt_lines(heard.channels, False)))
    if format == "vtt":
        lines = ["WEBVTT", "", *map(_vtt_line, srt_lines(heard.channels, False))]
        return web.Response(text="".join(f"{line}\n" for line in lines), content_type="text/vtt")
    segments = _segments(heard)
    text = " ".join(said.text for _, said in segments)
    if format == "text":
        return web.Response(text=f"{text}\n")
    body = {"text": text, "usage": {"type": "duration", "seconds": math.ceil(heard.seconds)}}
    more: dict[str, Any] = (
        {} if format == "json" else {"task": "transcribe", "duration": heard.seconds}
    )
    if format == "diarized_json":
        more["segments"] = [_diarized(*numbered) for numbered in enumerate(segments)]
    elif format == "verbose_json":
        words = [w | {"channel": at} for at, said in segments for w in said.to_json()["words"]]
        language = max(
            counts := Counter(w["lang"] for w in words), key=counts.__getitem__, default=""
        )
        more["language"] = _LANGUAGE_NAMES.get(language, language)
        if "segment" in granularities:
            more["segments"] = [_verbose(*numbered) for numbered in enumerate(segments)]
        if "word" in granularities:
            more["words"] = words
    return web.Response(body=orjson.dumps(body | more), content_type="application/json")


def event_stream(heard: Heard, format: Format) -> web.Response:
    """Return the server-sent events that `stream=true` asks for, all at once."""
    segments = _segments(heard)
    deltas = [f" {said.text}" if at else said.text for at, (_, said) in enumerate(segments)]
    events: list[dict[str, Any]] = [{"type": "transcript.text.delta", "delta": d} for d in deltas]
    if format == "diarized_json":
        events += [_diarized(*numbered) for numbered in enumerate(segments)]
    events.append({"type": "transcript.text.done", "text": "".join(deltas)})
    body = b"".join(b"data: %b\n\n" % orjson.dumps(event) for event in events)
    return web.Response(body=body + b"data: [DONE]\n\n", content_type="text/event-stream")


def _segments(heard: Heard) -> list[_Segment]:
    """Return each channel's phrases, all in time order."""
    segments = [(at, one) for at, own in heard.channels.items() for one in own.phrases(_PAUSE)]
    return sorted(segments, key=lambda segment: segment[1].words[0].start)


def _span(said: Transcript) -> dict[str, Any]:
    start, end = said.words[0].start, said.words[-1].end
    return {"start": round(start, 3), "end": round(end, 3), "text": said.text}


def _diarized(number: int, segment: _Segment) -> dict[str, Any]:
    channel, said = segment
    speaker = ascii_uppercase[channel] if channel < len(ascii_uppercase) else str(channel)
    return {
        "type": "transcript.text.segment",
        "id": f"seg_{number}",
        "speaker": speaker,
        **_span(said),
    }


def _verbose(number: int, segment: _Segment) -> dict[str, Any]:
    channel, said = segment
    text = said.text.encode()
    return {
        "id": number,
        "channel": channel,
        **_span(said),
        "avg_logprob": fmean(math.log(max(word.conf, _MIN_CONFIDENCE)) for word in said.words),
        "compression_ratio": len(text) / len(zlib.compress(text)),
        # Whisper's own, which typed clients require.
        "seek": 0,
        "tokens": [],
        "temperature": 0.0,
        "no_speech_prob": 0.0,
    }


def _vtt_line(srt_line: str) -> str:
    is_timing = srt_line[13:16] == "-->"
    return srt_line.replace(",", ".") if is_timing else html.escape(srt_line, quote=False)
