import asyncio
import resource
from pathlib import Path

import pytest

from csasr.server.outlets import JsonLines, Subscription
from csasr.server.refusal import Refusal
from tests.server.clients import wait_until


def test_partials_are_shed_first_and_a_final_is_never_skipped_in_silence():
    async def read():
        subscription, got = Subscription([], ["partial", "final"], 800), []
        for number in range(20):
            subscription.put(b"p" * 50, "partial")
            subscription.put(b"%100d" % number, "final")
        with pytest.raises(Refusal, match="too slowly"):
            while True:
                got.append(await subscription.get())
        return got

    assert asyncio.run(read()) == [b"p" * 50, *(b"%100d" % number for number in range(7))]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_reported_once_and_without_the_words(caplog):
    lines = JsonLines(Path("/dev/full"), 1000)
    for _ in range(3):
        lines.put(b"secret")
    wait_until(lambda: not lines.pending)
    assert lines.failing and lines.lost == 3
    assert len(caplog.records) == 1 and "secret" not in caplog.text


def test_a_line_that_a_full_disk_cut_short_does_not_spoil_the_next(tmp_path):
    lines = JsonLines(path := tmp_path / "calls.jsonl", 10**7)
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = 5 * 10**6  # The limit holds for pytest's own files too.
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, hard))
    try:
        lines.put(b"x" * (room + 1))
        lines.put(b"lost")
        wait_until(lambda: not lines.pending)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
    lines.put(b"whole")
    wait_until(lambda: not lines.pending)
    assert lines.lost == 2 and path.read_bytes()[room - 1 :] == b"x\nwhole\n"
