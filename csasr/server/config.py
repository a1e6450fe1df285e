"""Where the server listens, and all its limits. docs/serving.md has them as a table."""

from pathlib import Path

from pydantic import Field, IPvAnyNetwork, NonNegativeFloat, PositiveFloat, PositiveInt

from csasr.settings import Settings


class Limits(Settings):
    """Times are in seconds."""

    max_calls: PositiveInt = 200
    max_load: PositiveFloat = 0.9
    max_lag: PositiveFloat = 1.5
    max_pass_seconds: PositiveFloat = 5
    max_waiting: PositiveInt = 256
    start_seconds: PositiveFloat = 15
    idle_seconds: PositiveFloat = 60
    stall_seconds: PositiveFloat = 5
    max_message_bytes: PositiveInt = 1 << 20
    max_message_rate: PositiveInt = 2000
    max_bad_messages: PositiveInt = 50
    max_backlog: PositiveFloat = 10
    max_hotwords: PositiveInt = 1000
    max_presets: PositiveInt = 1000
    preset_seconds: PositiveFloat = 600
    max_subscribers: PositiveInt = 256
    max_queue_bytes: PositiveInt = 1 << 21
    max_uploads: PositiveInt = 8
    max_upload_bytes: PositiveInt = 100 << 20
    max_upload_seconds: PositiveFloat = 7200
    upload_wait_seconds: PositiveFloat = 300
    upload_nice: int = Field(default=10, ge=0, le=19)
    grace_seconds: NonNegativeFloat = 0.5
    shutdown_seconds: PositiveFloat = 25


class ServerConfig(Settings):
    model: str | None = None
    # The first is the default. None stands for the graph of the model's own LM.
    graphs: dict[str, Path | None] = Field(default={"default": None})
    hotwords: Path | None = None
    threads: PositiveInt | None = None
    host: str = "127.0.0.1"
    port: int = Field(default=2700, ge=0, le=65535)
    token: str | None = Field(default=None, repr=False)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    allow_origin: tuple[str, ...] = ()
    audiosocket_port: int | None = Field(default=None, ge=0, le=65535)
    # Without any, only this machine may connect.
    audiosocket_allow: tuple[IPvAnyNetwork, ...] = ()
    jsonl: Path | None = None
    limits: Limits = Field(default_factory=Limits)
