"""Where cuts are prepared and decoded. No result depends on it."""

from pydantic import Field, model_validator

from csasr.settings import Settings


class ClusterConfig(Settings):
    # Processes on this machine, of one core each. With 1, all runs in the program's own process.
    workers: int = Field(1, ge=1, le=1024)
    # The address of a running Dask scheduler, such as tcp://head:8786.
    scheduler: str | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _refuse_both(self) -> "ClusterConfig":
        if self.scheduler and self.workers > 1:
            raise ValueError("set either workers or scheduler, not both")
        return self
