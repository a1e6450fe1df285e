"""How a model is cut into chunks for live calls."""

from typing import Literal

from pydantic import Field

from csasr.settings import Settings

Precision = Literal["int8", "float"]


class ExportConfig(Settings):
    """Times are in milliseconds, and are rounded up to whole frames of the model."""

    # The network runs once for each chunk, so a word waits for half of one on average.
    chunk_ms: int = Field(160, ge=1, le=2000)
    # Every chunk waits for this much later audio.
    look_ahead_ms: int = Field(0, ge=0, le=2000)
    # How far before its chunk a frame attends, in each block.
    history_ms: int = Field(1280, ge=0, le=10_000)

    def frames(self, frame_rate: int) -> list[int]:
        """Return the chunk, the history and the look-ahead."""
        times = self.chunk_ms, self.history_ms, self.look_ahead_ms
        return [-(-time * frame_rate // 1000) for time in times]

    def __str__(self) -> str:
        return " ".join(f"{option(name)} {value}" for name, value in self)


def option(field: str) -> str:
    """Return the option of `csasr export` that sets one of these."""
    return "--" + field.replace("_", "-")
