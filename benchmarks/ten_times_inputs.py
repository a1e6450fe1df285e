"""Inputs of any size, from a finished demo run. Speech is its test set, over and over.

Text is invented words drawn by Zipf's law, so that more text has more words, as real text does.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from benchmarks.large_corpus import WORDS, invent_words
from csasr import read_lattices, write_kaldi_lattices, write_lattices
from csasr.files import read_lines, replacing
from csasr.recipe.work_dir import WorkDir

_TINY_RECIPE = {
    "prepare": {"dev_fraction": 0.1, "test_fraction": 0.1},
    "model": {"subsampling_channels": 8, "dim": 64, "blocks": 2, "lid_blocks": [1]},
    "train": {"epochs": 1, "align_after": 1},
    "decode": {"methods": ["1best", "mbr"], "prior_scales": [0], "search": {"max_active": 30}},
}
_SUFFIXES = {"table": ".jsonl", "hyps": ".jsonl", "call": ".wav", "parallel": ".tsv", "lm": ".arpa"}
_SUFFIXES |= {"config": ".yaml", "study": ".yaml", "function": ".py"}


class Inputs:
    """Each method that takes a size and a path writes an input there."""

    def __init__(self, demo: Path, folder: Path, size: int) -> None:
        self._work, self._folder, self._size = WorkDir(demo), folder, size

    def fill(self, template: str) -> str:
        work = self._work
        given = {"model": work.model.path, "graph": work.graph, "size": self._size}
        given["rescoring_lm"] = work.rescoring_lm_file
        return re.sub(
            r"{(\w+):?(\d*)}",
            lambda own: str(given.get(own[1]) or self._get(own[1], int(own[2] or self._size))),
            template,
        )

    def text(self, count: int, path: Path) -> None:
        _write(path, map(" ".join, self._words[_zipf(count)]))

    def parallel(self, count: int, path: Path) -> None:
        hindi, english = ([w for w in self._words if w.isascii() == is_en] for is_en in (0, 1))
        rows = (
            "\t".join(" ".join(words[n % len(words)] for n in ranks) for words in (hindi, english))
            for ranks in _zipf(count)
        )
        _write(path, ["hi\ten", *rows])

    def names(self, count: int, path: Path) -> None:
        """Unseeded, or they would come from the cache of hotwords."""
        words = [word for word in self._words if not word.isdigit()]
        _write(path, np.random.default_rng().choice(words, count, replace=False))

    def lm(self, count: int, path: Path) -> None:
        _csasr("lm", "train", self._get("text", count), "--out", path)

    def sentences(self, count: int, path: Path) -> None:
        _write(path, islice(cycle(read_lines(self._work.corpus / "lm-domain.txt")), count))

    def refs(self, count: int, path: Path) -> None:
        _write(path, (f"{row['id']} {row['text']}" for row in self._rows(count)))

    def hyps(self, count: int, path: Path) -> None:
        rows = _repeated(self._work.decode / "test" / "1best.jsonl", count)
        _write(path, (json.dumps(row, ensure_ascii=False) for row in rows))

    def recordings(self, count: int, path: Path) -> None:
        path.mkdir()
        for row in self._rows(count):
            shutil.copy(self._work.corpus / row["audio"], path / f"{row['id']}.flac")

    def table(self, count: int, path: Path) -> None:
        folder = self._get("recordings", count)
        rows = (row | {"audio": f"{folder}/{row['id']}.flac"} for row in self._rows(count))
        _write(path, (json.dumps(row | {"speaker": row["id"]}) for row in rows))

    def cuts(self, count: int, path: Path) -> None:
        whole = "--dev-fraction=0", "--test-fraction=0"
        _csasr("prepare", self._get("table", count), "--out", path, *whole)

    def call(self, seconds: int, path: Path) -> None:
        """Its transcript lies beside it."""
        said, rows = [], self._rows(seconds)
        with soundfile.SoundFile(path, "w", 8000, 1) as file:
            while (room := seconds * 8000 - file.frames) > 0:
                row = next(rows)
                samples, _ = soundfile.read(self._work.corpus / row["audio"])
                file.write(np.pad(samples, (0, 4000))[:room])
                said.append(row["text"])
        _write(self._folder / f"call-{seconds}.txt", said)

    def lattices(self, count: int, path: Path) -> None:
        own = [lattice for _, lattice in read_lattices(self._work.lattices("test"))]
        write_lattices(path, zip(map(str, range(count)), cycle(own)))

    def long_lattices(self, seconds: int, path: Path) -> None:
        """Those of the first spans of a call, repeated to make 200."""
        call, table = self._get("call", 300), self._folder / "spans.csv"
        spans = (f"{call},{start},{start + seconds}" for start in range(0, 300, seconds))
        _write(table, ["audio,start,end", *spans])
        _csasr("decode", table, "--model", self._work.model.path, "--lattices", path)
        own = [lattice for _, lattice in read_lattices(path)]
        write_lattices(path, zip(map(str, range(200)), cycle(own)))

    def kaldi(self, count: int, path: Path) -> None:
        write_kaldi_lattices(path, read_lattices(self._get("lattices", count)))

    def function(self, _: int, path: Path) -> None:
        _write(path, ["def length(batch):", "    return [len(one.text) for one in batch]"])

    def config(self, count: int, path: Path) -> None:
        corpus = {"source": str(self._get("table", count))}
        _write(path, [json.dumps(_TINY_RECIPE | {"corpus": corpus})])

    def study(self, count: int, path: Path) -> None:
        arms = {"base": None, "bigram": {"set": {"lm.order": 2}}}
        _write(path, [json.dumps({"base": str(self._get("config", count)), "arms": arms})])

    def run(self, count: int, path: Path) -> None:
        from benchmarks.report_size import Run, grow

        path.mkdir()
        grow(Run.load(self._work.root), path, count, speakers=count // 3 + 1)
        for file in path.glob("exp/results/*"):  # It names the folder as it is called now.
            file.write_text(file.read_text().replace(path.name, f"run-{count}"))

    def deep_model(self, blocks: int, path: Path) -> None:
        """The demo's, with this many blocks and random weights."""
        from csasr.model.acoustic import AcousticModel

        old = AcousticModel.load(self._work.model)
        config = old.info.config.model_copy(update={"blocks": blocks, "lid_blocks": (1,)})
        info = old.info.model_copy(update={"config": config})
        shutil.copytree(self._work.model.path, path)
        AcousticModel(info, old.tokenizer, old.front_end).save(path)

    @cached_property
    def _words(self) -> np.ndarray:
        return invent_words(np.random.default_rng(0))

    def _rows(self, count: int) -> Iterator[dict[str, Any]]:
        return _repeated(self._work.corpus / "test.jsonl", count)

    def _get(self, name: str, size: int) -> Path:
        path = self._folder / f"{name}-{size}{_SUFFIXES.get(name, '')}"
        if not path.exists():
            with replacing(path) as new:
                getattr(self, name)(size, new)
        return path


def _zipf(sentences: int) -> np.ndarray:
    """Return the ranks of ten words for each sentence."""
    shares = np.cumsum(1 / np.arange(1, WORDS + 1))
    drawn = np.random.default_rng(sentences).uniform(0, shares[-1], (sentences, 10))
    return shares.searchsorted(drawn)


def _repeated(table: Path, count: int) -> Iterator[dict[str, Any]]:
    rows = cycle(map(json.loads, read_lines(table)))
    return (next(rows) | {"id": str(number)} for number in range(count))


def _write(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _csasr(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "csasr", *arguments], check=True, capture_output=True)
