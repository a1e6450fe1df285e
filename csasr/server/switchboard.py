"""What all calls share: the model, the workers, the outlets, and the list of who is on."""

from collections.abc import Collection
from time import monotonic
from typing import TYPE_CHECKING

from csasr.server import metrics
from csasr.server.access import Access
from csasr.server.catalogue import Catalogue
from csasr.server.config import Limits
from csasr.server.load import Load
from csasr.server.options import CallOptions
from csasr.server.outlets import Outlets
from csasr.server.refusal import Refusal
from csasr.server.revising import Reviser
from csasr.server.scheduler import Scheduler

if TYPE_CHECKING:
    from csasr.server.call import Call


class Switchboard:
    """Only the event loop touches it.

    Attributes:
        connected: Every call from its connection to its last final, whether it started or not.
        running: Those that have been admitted, oldest first.
        working: The transports of calls, subscribers and uploads that have been admitted.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        load: Load,
        scheduler: Scheduler,
        outlets: Outlets,
        access: Access,
        limits: Limits,
    ) -> None:
        self.catalogue, self.load, self.scheduler = catalogue, load, scheduler
        self.outlets, self.access, self.limits = outlets, access, limits
        self.reviser = Reviser(load, limits)
        self.connected: set[Call] = set()
        self.running: list[Call] = []
        self.working: set[object] = set()
        self.closing = False
        self._presets: dict[str, tuple[CallOptions, float]] = {}
        metrics.TRACKS.set_function(lambda: len(load))
        metrics.CAPACITY.set_function(lambda: load.capacity)

    def check_open(self) -> None:
        if self.closing:
            raise Refusal("The server is shutting down.", "shutdown")

    def has_room(self, tracks: int) -> bool:
        return len(self.running) < self.limits.max_calls and self.load.has_room(tracks)

    def check_room(self, tracks: int) -> None:
        self.check_open()
        if not self.has_room(tracks):
            raise Refusal("The server is at capacity. Try another, or try again later.", "busy")

    async def configure(self, id: str, options: CallOptions) -> bool:
        """Apply options to a running call and return True, or keep them for its start."""
        self.catalogue.check(options)
        await self.catalogue.bias(options.hotwords, self.catalogue.edition(options.graph))
        if calls := [call for call in self.running if id in call.names]:
            for call in calls:
                await call.update(options)
            return True
        merged = self.take_preset([id]) | options
        if len(self._presets) >= self.limits.max_presets:
            raise Refusal("Too many calls have been set up and have not started.", "busy")
        self._presets[id] = merged, monotonic() + self.limits.preset_seconds
        return False

    def take_preset(self, names: Collection[str]) -> CallOptions:
        """Remove and return what was set for a call before its start."""
        while self._presets and self._presets[oldest := next(iter(self._presets))][1] < monotonic():
            del self._presets[oldest]
        options = CallOptions()
        for name in names:
            if name in self._presets:
                options |= self._presets.pop(name)[0]
        return options
