"""A prepared set of any size, with its cuts at hand by number."""

from array import array
from collections.abc import Iterator
from pathlib import Path

import orjson
from lhotse import AudioSource, MonoCut, Recording, SupervisionSegment

from csasr.data.cuts import read_records


class CutTable:
    """Keeps each cut's id, audio and text, and no more, in about 250 bytes.

    They lie in one buffer, which forked processes share: Python's objects would be copied as their
    reference counts changed.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._rows, self._ends = str(folder.resolve()), bytearray(), array("q", [0])
        for cut in read_records(folder, name):
            recording = cut["recording"]
            source = recording["sources"][0]["source"].removeprefix(self._folder)
            audio = source, recording["sampling_rate"], recording["num_samples"], cut["start"]
            said = cut["id"], cut["duration"], cut["supervisions"][0]["text"]
            self._rows += orjson.dumps(said + audio)
            self._ends.append(len(self._rows))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, number: int) -> MonoCut:
        id, seconds, text, source, rate, samples, start = orjson.loads(self._row(number))
        kind = "file" if source.endswith(".wav") else "shar"
        sources = [AudioSource(kind, [0], self._folder + source)]
        recording = Recording(id, sources, rate, samples, samples / rate)
        said = SupervisionSegment(id, id, 0, seconds, text=text)
        return MonoCut(id, start, seconds, 0, [said], recording=recording)

    def outline(self) -> Iterator[tuple[str, float, str]]:
        """Yield each cut's id, seconds and text, far sooner than the cuts could be made."""
        return (orjson.loads(self._row(number))[:3] for number in range(len(self)))

    def _row(self, number: int) -> bytearray:
        return self._rows[self._ends[number] : self._ends[number + 1]]
