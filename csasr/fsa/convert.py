"""Word lattices as k2 acceptors, and back."""

from dataclasses import replace

import k2
import numpy as np
import torch

from csasr.errors import CsasrError
from csasr.graph.scales import Scales
from csasr.lattice.lattice import NO_WORD, WORD_ARC, Lattice

_COLUMNS = {"lang": "lang_ids", "start": "start_frames", "end": "end_frames"}


def to_k2(lattice: Lattice, scales: Scales | None = None) -> k2.Fsa:
    """Return an acceptor whose labels index `lattice.words`, scored with these scales.

    The arcs also carry `lang_ids`, `start_frames`, `end_frames` and each named score, such as
    `am_scores`. `fsa.lattice` holds the tables for `from_k2`. k2's operations pass all of them on.
    """
    is_end = lattice.arcs["dst"] == lattice.num_nodes - 1
    order = np.lexsort((lattice.arcs["word"], is_end, lattice.arcs["src"]))
    by_source = lattice.take(order)
    arcs = by_source.arcs
    labels = np.where(is_end[order], -1, arcs["word"])
    scores = by_source.weights(scales).astype(np.float32)
    table = np.stack([arcs["src"], arcs["dst"], labels, scores.view(np.int32)], axis=1)
    fsa = k2.Fsa(torch.from_numpy(table))
    for name, values in by_source.scores.items():
        setattr(fsa, f"{name}_scores", torch.tensor(values))
    for column, attribute in _COLUMNS.items():
        setattr(fsa, attribute, torch.tensor(arcs[column].copy()))
    symbols = dict(enumerate(lattice.words))
    fsa.labels_sym = k2.SymbolTable(symbols, {word: label for label, word in symbols.items()})
    fsa.lattice = replace(lattice, scales=scales or lattice.scales)
    return fsa


def from_k2(fsa: k2.Fsa) -> Lattice:
    """Return the lattice in one acyclic acceptor that came from `to_k2`.

    Its scores are read from `am_scores` and the like, not from `fsa.scores`.
    """
    if not hasattr(fsa, "lattice"):
        raise CsasrError("This FSA has no word table or times. Start from one that `to_k2` made.")
    original: Lattice = fsa.lattice
    if len(fsa.shape) == 3 and fsa.shape[0] != 1:
        raise CsasrError(f"This FSA is a batch of {fsa.shape[0]}. Convert each `fsa[i]` singly.")
    fsa = k2.connect(fsa.to("cpu"))
    if not fsa.num_arcs:
        raise CsasrError("This FSA has no path. Prune it less.")
    if not fsa.properties & k2.fsa_properties.TOPSORTED_AND_ACYCLIC:
        raise CsasrError("This FSA has a cycle. Try `k2.remove_epsilon_self_loops`.")

    src, dst, labels = fsa.arcs.values().numpy()[:, :3].T
    arcs = np.empty(len(src), dtype=WORD_ARC)
    arcs["src"], arcs["dst"], arcs["word"] = src, dst, np.maximum(labels, NO_WORD)
    for column, attribute in _COLUMNS.items():
        arcs[column] = getattr(fsa, attribute).numpy()
    scores = {name: getattr(fsa, f"{name}_scores").detach().numpy() for name in original.scores}
    return replace(original, arcs=arcs, scores=scores).take(np.argsort(dst, kind="stable"))
