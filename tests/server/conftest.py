import pytest

from benchmarks.live_server import Server
from csasr import Recognizer


@pytest.fixture(scope="session")
def start_server(tiny_run):
    """Return a function that starts `csasr serve` on the tiny model, with further arguments.

    On a loaded machine it neither turns calls away nor starves uploads.
    """

    def start(*arguments, token=""):
        patient = ["--set=max_load=1000", "--set=max_lag=1000", "--set=upload_nice=0"]
        model = ["--model", tiny_run.model, "--graph", tiny_run.graph, "--threads=2"]
        return Server(*model, *patient, *arguments, token=token)

    return start


@pytest.fixture(scope="session")
def server(start_server, tiny_run):
    """A server without a token, for tests that leave it as it was. Its second graph is `own`."""
    with start_server(f"--graph=own={tiny_run.graph}") as server:
        yield server
        assert " in the server:" not in server.log and "Traceback" not in server.log, server.log


@pytest.fixture(scope="session")
def recognizer(tiny_run):
    return Recognizer.load(tiny_run.model, tiny_run.graph, threads=1, live=True)
