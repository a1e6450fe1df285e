import asyncio
from types import SimpleNamespace

from csasr.server import scheduler
from csasr.server.config import Limits
from csasr.server.load import Cost, Load


class _File:
    """A track with so many rounds of work, which notes each of them in `served`."""

    stream, backlog = SimpleNamespace(error=None), 0.0

    def __init__(self, rounds, ahead, wake, served):
        self.rounds, self.ahead, self.wake, self.served = rounds, ahead, wake, served

    def advanced(self, events, error):
        self.served.append(self)
        self.rounds -= 1
        if self.rounds:
            self.wake(self)


def test_a_track_that_runs_ahead_while_it_is_queued_keeps_its_turn(monkeypatch):
    monkeypatch.setattr(scheduler, "advance", lambda streams, previews: [[] for _ in streams])

    async def serve():
        load, served = Load(1, Cost(0.0, 0.1), Limits()), []
        rounds = scheduler.Scheduler(load, workers=1, native=False)
        long, short = _File(50, True, rounds.wake, served), _File(1, False, rounds.wake, served)
        for track in (long, short):
            load.book(track)
            rounds.wake(track)
        short.ahead = True  # Its first packets looked live, and the rest came at once.
        while long.rounds or short.rounds:
            await asyncio.sleep(0.001)
        rounds.close()
        return served.index(short)

    assert asyncio.run(serve()) == 1
