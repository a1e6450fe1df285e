"""Gram Vaani's Hindi calls (OpenSLR 118). Commercial use needs Gram Vaani's permission."""

from pathlib import Path

import openslr

from csasr.data.formats.kaldi import KaldiTable

# The published figures are on the corpus's dev set, so ours is split from train instead.
SETS = {
    "train": "GV_Train_100h.tar.gz",
    "gv-dev": "GV_Dev_5h.tar.gz",
    "test": "GV_Eval_3h.tar.gz",
}


def read(folder: Path) -> openslr.Rows:
    files = KaldiTable(openslr.only_file(folder, "mp3.scp"))
    for id, text in KaldiTable(files.path.with_name("text")).items():
        audio = files.path.parent / files.get(id, f"Audio/{id}.mp3")
        yield {"id": id, "audio": audio, "text": text}


if __name__ == "__main__":
    openslr.main(__doc__, 118, SETS, read)
