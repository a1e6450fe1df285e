"""MUCS 2021 Hindi-English (Diwan et al., OpenSLR 104), under CC BY-SA 4.0."""

import logging
from pathlib import Path

import openslr

from csasr.data.report import describe
from csasr.data.sources import read_source

SETS = {"train": "Hindi-English_train.tar.gz", "test": "Hindi-English_test.tar.gz"}


def read(folder: Path) -> openslr.Rows:
    listing = read_source(openslr.only_file(folder, "wav.scp"))
    for line in describe("Dropped", listing.problems):
        logging.warning(line)
    for entry in listing.entries:
        yield {
            key: getattr(entry, key) for key in ("id", "audio", "text", "speaker", "start", "end")
        }


if __name__ == "__main__":
    openslr.main(__doc__, 104, SETS, read)
