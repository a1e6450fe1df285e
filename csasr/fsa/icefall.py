"""A graph as the lang folder that icefall's decoding scripts load."""

from collections.abc import Sequence
from pathlib import Path

import k2
import numpy as np
import torch
from numpy.typing import NDArray

from csasr.graph.graph import Graph
from csasr.graph.lg import pair_keys
from csasr.text.tokens import BLANK, TokenTable

_FINAL = -1


def write_lang_folder(
    graph: Graph, tokens: TokenTable, folder: Path, symbols: Sequence[str] | None = None
) -> None:
    """Write `tokens.txt`, `words.txt`, `lexicon.txt`, `L.pt` and `HLG.pt` into a new folder.

    Args:
        symbols: The tokens' names in their own toolkit, if those differ from the table's.
    """
    # A space, a character model's delimiter, cannot stand in a symbol table.
    names = [name if name.split() == [name] else "<space>" for name in symbols or tokens.symbols]
    labels = {word: label for label, word in enumerate(graph.words)}
    entries = [
        (word, [tokens.ids[piece] for piece in pieces])
        for word, *pieces in map(str.split, graph.lexicon_text.splitlines())
    ]
    tables = {
        "tokens.txt": [f"{name} {token}" for token, name in enumerate([*names, "#0"])],
        "words.txt": [
            f"{w} {label}" for label, w in enumerate([*graph.words, "#0", "<s>", "</s>"])
        ],
        "lexicon.txt": [" ".join([word, *(names[t] for t in own)]) for word, own in entries],
    }
    folder.mkdir()
    for name, lines in tables.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    lexicon = _lexicon([(labels[word], spelling) for word, spelling in entries])
    torch.save(lexicon.as_dict(), folder / "L.pt")
    torch.save(_hlg(graph).as_dict(), folder / "HLG.pt")


def _lexicon(entries: Sequence[tuple[int, Sequence[int]]]) -> k2.Fsa:
    """Each spelling is a loop through state 0, with its word on the first arc."""
    arcs, num_states = [], 1
    for word, spelling in entries:
        path = [0, *range(num_states, num_states + len(spelling) - 1), 0]
        num_states += len(spelling) - 1
        arcs += [(path[at], path[at + 1], t, 0 if at else word) for at, t in enumerate(spelling)]
    src, dst, labels, words = np.array([*arcs, (0, num_states, _FINAL, _FINAL)], np.int32).T
    return _sorted_fsa(src, dst, labels, np.zeros(len(src), np.float32), aux_labels=words)


def _hlg(graph: Graph) -> k2.Fsa:
    """Return HLG as icefall's `compile_hlg.py` leaves it: with ragged words, and `tokens`."""
    states, arcs = graph.fst
    ends = graph.boundary_states
    src = np.repeat(np.arange(len(states), dtype=np.int32), states["num_arcs"])
    labels = arcs["ilabel"] - 1
    # `tokens` has each token once, where it begins: not on the loop that repeats it.
    fresh = np.where((src == arcs["dst"]) & (arcs["olabel"] == 0), BLANK, labels)
    final = np.full_like(ends, _FINAL)
    fsa = _sorted_fsa(
        np.concatenate([src, ends]),
        np.concatenate([arcs["dst"], np.full_like(ends, len(states))]),
        np.concatenate([labels, final]),
        -np.concatenate([arcs["cost"], states["final"][ends]]),
        aux_labels=np.concatenate([arcs["olabel"], final]),
        tokens=np.concatenate([fresh, final]),
    )
    fsa.aux_labels = k2.RaggedTensor(fsa.aux_labels[:, None]).remove_values_eq(0)
    return fsa


def _sorted_fsa(
    src: NDArray[np.int32],
    dst: NDArray[np.int32],
    labels: NDArray[np.int32],
    scores: NDArray[np.float32],
    **attributes: NDArray[np.int32],
) -> k2.Fsa:
    order = np.lexsort((dst, pair_keys(src, labels.view(np.uint32))))
    table = np.stack([src, dst, labels, scores.view(np.int32)], axis=1)
    fsa = k2.Fsa(torch.from_numpy(table[order]))
    for name, values in attributes.items():
        setattr(fsa, name, torch.from_numpy(values[order]))
    return fsa
