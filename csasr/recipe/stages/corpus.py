"""Stage 0: find the user's corpus, or make one."""

import ctypes
import json
import signal
import subprocess
import sys
from pathlib import Path

from csasr.data.sources import find_sets
from csasr.errors import CsasrError
from csasr.mixing.corpus import make_mixed_corpus
from csasr.recipe.config import CorpusConfig, RecipeConfig
from csasr.recipe.demo.corpus import make_demo_corpus
from csasr.recipe.stamps import stage_folder
from csasr.recipe.work_dir import WorkDir

_PR_SET_PDEATHSIG = 1  # From prctl.h.


def run(config: RecipeConfig, work: WorkDir) -> None:
    corpus = config.corpus
    work.download.mkdir(exist_ok=True)
    with stage_folder(work, work.corpus) as folder:
        if corpus.mixing:
            sets = (find_sets(corpus.source) if corpus.source else {}) | corpus.sets
            speech = work.download.resolve() / "speech"
            sets = make_mixed_corpus(corpus.mixing, sets, folder, speech, config.prepare)
        elif corpus.source:
            sets = find_sets(corpus.source) | corpus.sets
        else:
            _make(corpus, folder, work.download.resolve())
            sets = {table.stem: Path(table.name) for table in sorted(folder.glob("*.jsonl"))}
            sets |= corpus.sets
        if "train" not in sets:
            raise CsasrError(
                f"{corpus.source or corpus.script} has no set named train, only: {', '.join(sets)}."
            )
        (folder / work.sources_file.name).write_text(json.dumps(sets, default=str), "utf-8")


def _make(corpus: CorpusConfig, folder: Path, download: Path) -> None:
    if not corpus.script:
        make_demo_corpus(corpus.demo, folder, download / "speech")
        return
    options = {"out": folder, "download": download} | corpus.script_paths | corpus.script_options
    arguments = [f"--{name}={value}" for name, value in options.items()]
    command = [sys.executable, str(corpus.script), *arguments]
    if subprocess.run(command, stdout=sys.stderr, preexec_fn=_end_with_parent).returncode:
        raise CsasrError(f"{corpus.script} failed.")


def _end_with_parent() -> None:
    """A script that outlived a killed run would write into the next run's folders."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
