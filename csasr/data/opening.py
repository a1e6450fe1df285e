"""One set's cuts, for the commands that take either prepared cuts or a corpus."""

import logging
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from lhotse import MonoCut

from csasr.audio.config import SampleRate
from csasr.cluster.workers import IN_PROCESS, Workers
from csasr.data.config import PrepareConfig
from csasr.data.cuts import read_records, set_names, stream_cuts
from csasr.data.entries import Problem
from csasr.data.prepare import prepare
from csasr.data.sources import find_sets
from csasr.data.store import REPORT_FILE
from csasr.errors import CsasrError

logger = logging.getLogger(__name__)


class StoredCuts:
    """A prepared set, read as it is iterated over. The whole manifest is checked first."""

    def __init__(self, folder: Path, name: str, rate: SampleRate) -> None:
        self._folder, self._name = folder, name
        rates = Counter(cut["recording"].get("sampling_rate") for cut in read_records(folder, name))
        if rates.keys() - {rate}:
            raise CsasrError(f"{folder}: the model needs cuts prepared with --sample-rate {rate}.")
        self._count = rates[rate]

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[MonoCut]:
        return stream_cuts(self._folder, self._name)


@contextmanager
def open_cuts(
    source: Path,
    name: str | None,
    needs_text: bool = True,
    dropped: list[Problem] | None = None,
    workers: Workers = IN_PROCESS,
    rate: SampleRate = 8000,
) -> Iterator[StoredCuts]:
    """Yield the cuts of the set `name`, which may be left out if there is only one.

    A corpus's unusable utterances are logged, and added to `dropped`.
    """
    if (source / REPORT_FILE).is_file():
        yield StoredCuts(source, _choose(source, set_names(source), name), rate)
        return
    sets = find_sets(source)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "cuts")
        chosen = {"input": sets[_choose(source, sets, name)]}
        whole = PrepareConfig(sample_rate=rate, dev_fraction=0, test_fraction=0)
        report = prepare(chosen, folder, whole, needs_text, workers)
        logger.info("%s", report.summary())
        if dropped is not None:
            dropped += report.dropped
        yield StoredCuts(folder, "input", rate)


def _choose(source: Path, names: Collection[str], name: str | None) -> str:
    if name is None and len(names) == 1:
        [name] = names
    if name is None or name not in names:
        raise CsasrError(f"{source} has the sets {', '.join(names)}. Choose one with --set.")
    return name
