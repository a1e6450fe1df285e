"""Training curves, as TensorBoard's files."""

import time
from collections.abc import Mapping
from pathlib import Path

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.summary import scalar


class Curves:
    """Without a folder, it does nothing. `SummaryWriter` would hang once a disk was full."""

    def __init__(self, folder: Path | None = None, first_step: int = 0) -> None:
        """TensorBoard drops what a killed run has plotted from `first_step` on."""
        self._writer = None
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            self._writer = EventsWriter(str(folder.resolve() / "events"), f".{time.time_ns()}")
            start = SessionLog(status=SessionLog.START)
            self._writer.write_event(Event(step=first_step, session_log=start))

    def plot(self, group: str, figures: Mapping[str, float], step: int) -> None:
        if self._writer:
            for name, value in figures.items():
                summary = scalar(f"{group}/{name}", value)
                self._writer.write_event(Event(wall_time=time.time(), step=step, summary=summary))

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
