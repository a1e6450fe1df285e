"""Why a client is turned away or cut off, in the terms of HTTP and of websockets."""

import logging
import traceback
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from csasr.errors import CsasrError

logger = logging.getLogger(__name__)

Reason = Literal["invalid", "token", "origin", "idle", "too_large", "failed", "busy", "shutdown"]

_CODES: dict[Reason, tuple[int, int]] = {
    "invalid": (400, 1008),
    "token": (401, 1008),
    "origin": (403, 1008),
    "idle": (408, 1008),
    "too_large": (413, 1009),
    "failed": (500, 1011),
    "busy": (503, 1013),
    "shutdown": (503, 1001),
}

_Model = TypeVar("_Model", bound=BaseModel)


class Refusal(CsasrError):
    """The message may quote the client, so only the reason is ever logged or counted."""

    def __init__(self, message: str, reason: Reason = "invalid") -> None:
        super().__init__(message)
        self.reason: Reason = reason
        self.status, self.close_code = _CODES[reason]


def explained(error: BaseException) -> Refusal:
    """Return what to tell the client. A fault of ours is logged, but without its message."""
    if isinstance(error, CsasrError):
        return error if isinstance(error, Refusal) else Refusal(str(error))
    logger.error("%s", fault(error))
    return Refusal("The server failed. Its log says where.", "failed")


def fault(error: BaseException) -> str:
    """Return its type and place for the log. Its message may hold a caller's words."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{type(error).__name__} in the server:\n{frames.rstrip()}"


def validated(model: type[_Model], values: Mapping[str, Any]) -> _Model:
    """Return the values as a model, or refuse the first that is wrong, without repeating it."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").rstrip(".")
        key = ".".join(map(str, first["loc"]))
        raise Refusal(f"{key}: {cause}." if key else f"{cause}.") from None
