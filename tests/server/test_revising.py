"""`serve --llm`, with a small rescorer that listens, and that can be held up or made to fail."""

import asyncio
import signal
import threading
from contextlib import contextmanager
from itertools import pairwise
from time import monotonic
from types import SimpleNamespace

import pytest

from benchmarks.live_server import Server, twilio_start
from csasr import Recognizer
from csasr.server.config import Limits
from csasr.server.load import Cost, Load
from csasr.server.revising import Reviser
from tests.conftest import ROOT
from tests.listener import Listener
from tests.server.clients import (
    FIRST,
    PATIENCE,
    SECOND,
    exchange,
    final_words,
    library_words,
    new_id,
    open_socket,
    pcm,
    receive,
    send_all,
    text_of,
    transcribe,
    twilio_media,
    two_utterances,
    until_closed,
    until_end,
    vosk,
    wait_for_audio,
    wait_until,
    wav,
)


class ServerWithListener(Server):
    program = (
        "-c",
        f"import sys; sys.path.append({str(ROOT)!r}); from tests.listener import *; main()",
    )

    def __init__(self, run, folder, *arguments):
        (folder / "names").write_text("Zolvo\n")
        patient = (f"--set=max_{name}=1000" for name in ("load", "lag", "pass_seconds", "backlog"))
        own = "--llm", folder, "--hotwords", folder / "names", "--set=upload_nice=0", "--threads=1"
        super().__init__("--model", run.model, "--graph", run.graph, *own, *patient, *arguments)
        self._folder = folder

    @contextmanager
    def told_to(self, order):
        """Yield what tells whether the pass has been begun."""
        (self._folder / "begun").unlink(missing_ok=True)
        (self._folder / order).touch()
        try:
            yield (self._folder / "begun").exists
        finally:
            (self._folder / order).unlink()


@pytest.fixture(scope="module")
def server(tiny_run, tmp_path_factory):
    with ServerWithListener(tiny_run, tmp_path_factory.mktemp("llm")) as server:
        yield server


@pytest.fixture(scope="module")
def rescored(tiny_run):
    recognizer = Recognizer.load(tiny_run.model, tiny_run.graph, rescorer=Listener(), threads=1)
    return library_words(recognizer, two_utterances(), ["Zolvo"])


def test_finals_and_uploads_are_rescored(server, rescored):
    assert final_words(vosk(server, two_utterances())) == rescored
    assert text_of(rescored).count("Zolvo") == 2
    assert "Zolvo" in transcribe(server, wav(pcm(FIRST))).text


def test_a_slow_pass_holds_up_no_other_call_and_a_hang_up_loses_nothing(server, rescored):
    id = new_id()
    with open_socket(server, f"/events?call={id}") as subscriber:
        with server.told_to("hold") as begun:
            with open_socket(server, "/twilio") as call:
                send_all(call, twilio_start(id), *twilio_media(two_utterances()))
                wait_until(begun)
                wait_for_audio(server, id, len(two_utterances()) / 16000)
            partials = open_socket(server, "/events?call=B&type=partial")
            with partials as other, open_socket(server, "/twilio") as call:
                send_all(call, twilio_start("B"), *twilio_media(pcm(SECOND)))
                assert receive(other)["text"]
        events = until_end(subscriber)
    assert final_words(events) == rescored and events[-1]["finals"] == 2
    times = [event["time"] for event in events[1:]]
    assert times == sorted(times)
    langs = [lang for _, lang, _ in rescored]
    after = [lang for before, lang in pairwise(langs) if lang != before]
    assert [event["after"] for event in events if event["type"] == "switch"] == after
    wait_until(lambda: not server.metric("csasr_calls_active"))


def test_a_pass_that_fails_leaves_the_first_pass_and_no_words_in_the_log(server):
    with server.told_to("fail"):
        assert text_of(final_words(vosk(server, pcm(FIRST), path="/?call=F"))) == FIRST
    assert "vosk F gets a first-pass final, as the second pass failed with Runtime" in server.log
    assert "loan" not in server.log
    assert server.metric("csasr_second_passes_total", outcome="failed") == 1
    assert "Zolvo" in text_of(final_words(vosk(server, pcm(FIRST))))


@pytest.mark.parametrize("is_stuck", [False, True])
def test_a_shutdown_waits_for_the_pass_but_not_for_ever(tiny_run, tmp_path, is_stuck):
    seconds = f"--set=max_pass_seconds={1 if is_stuck else 1000}"
    with ServerWithListener(tiny_run, tmp_path, seconds) as server, open_socket(server) as call:
        exchange(call, pcm(FIRST))
        with server.told_to("hold") as begun:
            server.process.send_signal(signal.SIGTERM)
            replies = until_closed(call) if is_stuck else wait_until(begun)
        [final] = replies or until_closed(call)
        assert final["text"] == FIRST if is_stuck else "Zolvo" in final["text"]
        assert ("too far behind" in server.log) == is_stuck
        assert server.process.wait(PATIENCE) == 0


def test_late_drafts_are_given_up_unheard_and_later_ones_are_served(caplog):
    gate, heard = threading.Event(), []

    def draft(name):
        return SimpleNamespace(
            start=0, time=1, revise=lambda: heard.append(name) or (gate.wait() and name)
        )

    async def serve():
        limits, now = Limits(max_pass_seconds=100), monotonic()
        reviser = Reviser(Load(1, Cost(0.0, 0.1), limits), limits)
        stuck = asyncio.create_task(reviser.revise("A", draft("stuck"), now))
        expired = await reviser.revise("B", draft("expired"), now - 100)
        hopeless = await reviser.revise("C", draft("hopeless"), monotonic() - 49.9)
        gate.set()
        return await stuck, expired, hopeless, await reviser.revise("D", draft("file"), None)

    assert asyncio.run(serve()) == ("stuck", None, None, "file")
    assert heard == ["stuck", "file"] and caplog.text.count("too far behind") == 2
