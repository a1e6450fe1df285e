"""Rescoring whole lattices with an ARPA file or a KenLM binary."""

import logging
import math
from collections.abc import Container, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from csasr.errors import CsasrError
from csasr.graph.openfst import Records
from csasr.lattice.classes import ClassSplitter
from csasr.lattice.lattice import NO_WORD, Lattice
from csasr.lattice.rescore import ARC_COPY, MAX_ARCS, Splitter, expand, split_by_ngram
from csasr.lattice.rescorer import Turn
from csasr.lm.class_lists import check_classes
from csasr.lm.classes import Classes
from csasr.lm.files import is_lm, read_lm

logger = logging.getLogger(__name__)

_WORDS_TO_JUDGE, _MOST_UNKNOWN = 50, 1 / 3


class NgramRescorer:
    """Gives every path this model's score, as `rescore_with_ngram` does.

    Args:
        lm: An ARPA file, or a KenLM binary, which needs the `kenlm` package.
        name: `lm` replaces the graph's score, and any other name is a score beside it.
        classes: The members of each class that the model has, from `read_classes`.
    """

    def __init__(
        self,
        lm: Path | str,
        name: str = "lm",
        classes: Classes | None = None,
        max_arcs: int = MAX_ARCS,
    ) -> None:
        self.name, self._max_arcs, path = name, max_arcs, Path(lm)
        self._path = path
        self._sample: list[str] = []
        self._split: Splitter
        self._known: Container[str]
        if is_lm(path):
            model = read_lm(path)
            check_classes(model, path, classes or {})
            self._split = (
                ClassSplitter(model, classes) if classes else partial(split_by_ngram, model)
            )
            members = (word for own in (classes or {}).values() for word in own.words)
            self._known = {*model.words, *members}
        elif classes:
            raise CsasrError(f"{path}: classes can be filled only in an ARPA file. Name that.")
        else:
            self._known = _open_kenlm(path)
            self._split = partial(split_by_kenlm, self._known)

    def __call__(self, turns: Sequence[Turn]) -> list[Lattice]:
        if len(self._sample) < _WORDS_TO_JUDGE:
            self._check_spelling([turn.lattice for turn in turns])
        return [expand(turn.lattice, self._split, self.name, self._max_arcs) for turn in turns]

    def _check_spelling(self, lattices: list[Lattice]) -> None:
        """Warn once if the first best paths have many words that would all score as `<unk>`."""
        for lattice in lattices:
            labels = lattice.arcs["word"][lattice.best_arcs()]
            self._sample += [lattice.words[label] for label in labels if label != NO_WORD]
        unknown = [word for word in self._sample if word not in self._known]
        size = len(self._sample)
        if size >= _WORDS_TO_JUDGE and len(unknown) > _MOST_UNKNOWN * size:
            logger.warning(
                "%s lacks %d of the first %d words, such as %s. It must have the lattices' script, "
                "case and units: train it with `csasr lm train --model DIR`.",
                *(self._path, len(unknown), size, ", ".join([*dict.fromkeys(unknown)][:3])),
            )


def _open_kenlm(path: Path) -> Any:
    try:
        import kenlm
    except ImportError as error:
        raise CsasrError(
            f"{path} is not an ARPA file. To read a KenLM binary, run `pip install kenlm`."
        ) from error
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(str(path), config)
    except (OSError, UnicodeError) as error:
        raise CsasrError(
            f"{path} is neither an ARPA file nor a whole KenLM binary. "
            "To make an ARPA file from text, run `csasr lm train`."
        ) from error


def split_by_kenlm(model: Any, lattice: Lattice, max_arcs: int) -> Records | None:
    """Do for a `kenlm.Model` what `split_by_ngram` does for our own."""
    from kenlm import State

    start, last = State(), lattice.num_nodes - 1
    model.BeginSentenceWrite(start)
    # For each old node, the new node of each state.
    nodes: list[dict[Any, int]] = [{start: 0}, *({} for _ in range(last))]
    copies, num_nodes = [], 1
    for i, (src, dst, word, *_) in enumerate(lattice.arcs.tolist()):
        for state, source in nodes[src].items():
            score, after = 0.0, state
            if word != NO_WORD or dst == last:
                after = State()
                score = model.BaseScore(state, lattice.words[word] if word else "</s>", after)
            target = nodes[dst].setdefault(None if dst == last else after, num_nodes)
            num_nodes = max(num_nodes, target + 1)
            copies.append((i, source, target, score * math.log(10)))
        if len(copies) > max_arcs:
            return None
    return np.array(copies, dtype=ARC_COPY)
