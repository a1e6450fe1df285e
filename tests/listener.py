"""A small rescorer that listens, and a way to put it behind `--llm`."""

import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from csasr.lattice.lattice import NO_WORD


class Listener:
    """Offers the first hotword, in the other language, as a rival to the loudest word.

    The rival wins while `llm` weighs over 0.5. A turn without hotwords, or of under three words, is
    passed over. Files in its folder steer it: it waits while there is `hold`, and fails on `fail`.
    """

    prompt_hotwords = 3

    def __init__(self, folder=None):
        self.turns, self._folder = [], folder

    def __call__(self, turns):
        self.turns += turns
        if self._folder:
            (self._folder / "begun").touch()
            while (self._folder / "hold").exists():
                time.sleep(0.01)
            if (self._folder / "fail").exists():
                raise RuntimeError(turns[0].lattice.best_path().text)
        return list(map(_with_rival, turns))


def _with_rival(turn):
    if not turn.hotwords or turn.lattice.num_words < 3:
        return turn.lattice
    lattice = turn.lattice.keep(np.isin(np.arange(turn.lattice.num_arcs), turn.lattice.best_arcs()))
    step = round(8000 * lattice.frame_shift)
    levels = [
        turn.samples[start * step : end * step].std() if word != NO_WORD else 0
        for _, _, word, _, start, end in lattice.arcs.tolist()
    ]
    loudest = int(np.argmax(levels))
    lattice = lattice.take(np.sort([*range(lattice.num_arcs), loudest]))
    lattice.arcs["word"][loudest] = len(lattice.words)
    is_hindi = lattice.langs[lattice.arcs["lang"][loudest]] == "hi"
    lattice.arcs["lang"][loudest] = lattice.langs.index("en" if is_hindi else "hi")
    lattice.scores["am"][loudest] -= 0.5
    lattice = replace(lattice, words=(*lattice.words, turn.hotwords[0]))
    return lattice.with_score("llm", np.arange(lattice.num_arcs) == loudest)


def load_llm(folder, generate=False, threads=None):
    return Listener(Path(folder))


AS_THE_LLM = {"csasr.llm.loading": SimpleNamespace(load_llm=load_llm)}
"""Entries for `sys.modules`."""


def main():
    from csasr.cli.main import main

    sys.modules.update(AS_THE_LLM)
    sys.exit(main())
