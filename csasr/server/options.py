"""What a client may choose for a call or an upload. None of it can name a file."""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

import orjson
from pydantic import Field, field_validator

from csasr.recognizer.live.config import StreamConfig
from csasr.server.refusal import Refusal, validated
from csasr.settings import Settings
from csasr.text.hotwords import MAX_LETTERS, spoken_parts
from csasr.text.output import OutputScript

MAX_ALTERNATIVES = 20

_CALL_ID = re.compile(r"[A-Za-z0-9_.:@+=-]{1,128}")
# A comma between digits belongs to a number, and a line with a tab has a weight.
_BETWEEN_PHRASES = re.compile(r"(?<!\d),|,(?!\d)|[;।]")
_STREAM = StreamConfig.model_fields


class CallOptions(Settings):
    """Without `graph` or `hotwords`, the server's own apply."""

    graph: str | None = None
    hotwords: tuple[str, ...] | None = None
    script: OutputScript = "mixed"
    digits: bool = False
    pause: float = Field(default=_STREAM["pause"].default, ge=0.2, le=10)
    alternatives: int = Field(default=_STREAM["alternatives"].default, ge=1, le=MAX_ALTERNATIVES)

    @field_validator("hotwords", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        """Custom parameters are strings: a JSON list, or phrases between commas or on lines."""
        if not isinstance(value, str):
            return value
        if re.match(r'\s*\[\s*["\]]', value):
            return orjson.loads(value)
        return split_phrases(value)

    @classmethod
    def among(cls, parameters: Mapping[str, Any]) -> "CallOptions":
        """Pick ours from parameters that may also be meant for others."""
        return validated(
            cls, {key: parameters[key] for key in cls.model_fields & parameters.keys()}
        )

    def __or__(self, newer: "CallOptions") -> "CallOptions":
        return self.model_copy(update=newer.model_dump(exclude_unset=True))


def split_phrases(text: str) -> list[str]:
    """Return the hotwords in a list or in prose, whose long sentences are taken in pieces."""
    phrases = []
    for line in text.lstrip("\ufeff").splitlines():
        if "\t" in line.strip():
            phrases.append(line)
            continue
        for part in _BETWEEN_PHRASES.split(line):
            pieces = textwrap.wrap(part.strip().rstrip(".?!"), MAX_LETTERS)
            phrases += [piece for piece in pieces if any(map(spoken_parts, piece.split()))]
    return phrases


def checked_id(id: object) -> str:
    if not isinstance(id, str) or not _CALL_ID.fullmatch(id):
        raise Refusal("A call's id is 1 to 128 of the characters A-Z a-z 0-9 _ . : @ + = -")
    return id


def json_object(text: bytes) -> dict[str, Any]:
    try:
        members = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Refusal(f"Not valid JSON: {error}.") from None
    if not isinstance(members, dict):
        raise Refusal("Expected a JSON object.")
    return members
