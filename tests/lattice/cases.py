"""Small lattices, and brute-force answers about them."""

import numpy as np

from csasr.graph.scales import Scales
from csasr.lattice.lattice import WORD_ARC, Lattice

WORDS = ("<eps>", "pay", "loan", "lone", "लोन", "मेरा", "do")


def random_lattice(seed, words=WORDS, num_nodes=7):
    """Some inner arcs have no word, and many word sequences have several paths."""
    rng = np.random.default_rng(seed)
    last = int(rng.integers(1, num_nodes + 1))
    rows = []
    for dst in range(1, last + 1):
        for src in [dst - 1, *rng.integers(max(0, dst - 3), dst, rng.integers(0, 4))]:
            word = 0 if dst == last else rng.integers(len(words))
            lang = int(not words[word].isascii())
            rows.append((src, dst, word, lang, 3 * src + 1 if word else 3 * dst, 3 * dst))
    scores = {name: rng.normal(-2, 1, len(rows)).astype(np.float32) for name in ("am", "lm")}
    arcs, scales = np.array(rows, WORD_ARC), Scales(0.7, 0.5)
    return Lattice(arcs, scores, words, ("en", "hi"), 3 * last, 0.04, "digest", scales=scales)


def sausage(*slots, **fields):
    """Each slot maps its words to their acoustic score, or to that and their LM score."""
    words = ("<eps>", *dict.fromkeys(word for slot in slots for word in slot))
    rows, scores = [], []
    for n, slot in enumerate(slots):
        for word, score in slot.items():
            rows.append(
                (n, n + 1, words.index(word), int(not word.isascii()), 5 * n + 1, 5 * n + 5)
            )
            scores.append(score if isinstance(score, tuple) else (score, 0))
    frames = 5 * len(slots)
    arcs = np.array([*rows, (len(slots), len(slots) + 1, 0, 0, frames, frames)], WORD_ARC)
    am, lm = np.array([*scores, (0, 0)], np.float32).T.copy()
    fields = {"scales": Scales(1, 0), **fields}
    return Lattice(
        arcs, {"am": am, "lm": lm}, words, ("en", "hi"), frames, 0.04, "digest", **fields
    )


def all_paths(lattice):
    """Return the text, total and arcs of every path, best first."""
    reached = [[[]], *([] for _ in range(lattice.num_nodes - 1))]
    for arc, (src, dst, *_) in enumerate(lattice.arcs.tolist()):
        reached[dst] += [[*path, arc] for path in reached[src]]
    weights, labels = lattice.weights(), lattice.arcs["word"]
    paths = [
        (" ".join(lattice.words[w] for w in labels[path] if w), weights[path].sum(), path)
        for path in reached[-1]
    ]
    return sorted(paths, key=lambda path: -path[1])


def best_totals(lattice):
    """Return each text's best total, best first."""
    totals = {}
    for text, total, _ in all_paths(lattice):
        totals.setdefault(text, total)
    return totals
