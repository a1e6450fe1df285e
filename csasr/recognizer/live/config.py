"""When a live utterance ends, and what its final result holds."""

from pydantic import Field

from csasr.audio.config import GateConfig


class StreamConfig(GateConfig):
    """Times are in seconds."""

    # A pause this long ends an utterance.
    pause: float = Field(default=0.7, ge=0.2, le=10)
    # Past this, an utterance ends at a gap between two words, and 5 s later, anywhere.
    max_length: float = Field(default=15.0, ge=2, le=60)
    # The most hypotheses in a final's `alternatives`, the best one included.
    alternatives: int = Field(default=3, ge=1, le=100)
