"""MUCS 2021 Hindi (Diwan et al., OpenSLR 103), under Microsoft's licence: read it before use."""

from pathlib import Path

import openslr

from csasr.data.formats.kaldi import KaldiTable

SETS = {"train": "Hindi_train.tar.gz", "test": "Hindi_test.tar.gz"}


def read(folder: Path) -> openslr.Rows:
    texts = KaldiTable(openslr.only_file(folder, "transcription.txt"))
    for id, text in texts.items():
        yield {"id": id, "audio": texts.path.parent / "audio" / f"{id}.wav", "text": text}


if __name__ == "__main__":
    openslr.main(__doc__, 103, SETS, read)
