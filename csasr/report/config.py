"""What a report shows."""

from pydantic import Field

from csasr.settings import Settings

MAX_UTTERANCES = 200


class ReportConfig(Settings):
    # Whose errors are shown. By default it is `1best`, or without that the first method.
    method: str | None = None
    utterances: int = Field(12, ge=0, le=MAX_UTTERANCES)  # Shown one by one, for each set.
    audio: bool = True  # Whether the page holds their audio.
