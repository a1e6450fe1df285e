"""A lattice as a reader wants it: few words, each once, and the share of each language."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from csasr.lattice.lattice import NO_WORD, Lattice
from csasr.lattice.thinning import thinned
from csasr.report.heads import Posteriors

_DENSITY = 4
_NEAR = 0.3  # Seconds between two arcs of a word that count as the same.


@dataclass(eq=False)
class Box:
    """A word, in a lane where it covers no other. A lattice's has a posterior."""

    word: str
    lang: str
    start: float
    end: float
    posterior: float | None = None
    best: bool = True
    left: int = 0
    width: int = 0
    lane: int = 0


@dataclass(frozen=True)
class WordGraph:
    """Words, and the links from each to those that may follow it."""

    boxes: list[Box]
    links: list[tuple[Box, Box]] = field(default_factory=list)

    @property
    def lanes(self) -> int:
        return max((box.lane for box in self.boxes), default=0) + 1


def likeliest_words(lattice: Lattice) -> WordGraph:
    """Return the likeliest paths, the best first, with one box for a word at about one time.

    A box's posterior sums all arcs of its word that are nearest to it, on drawn paths or not.
    """
    thin = thinned(lattice, _DENSITY)
    best, arcs = set(thin.best_arcs().tolist()), thin.arcs.tolist()
    likelihoods, arc_boxes = thin.posteriors(), _arc_boxes(thin)
    namesakes = defaultdict[tuple[str, str], list[Box]](list)
    entering, leaving = (defaultdict[int, set[Box]](set) for _ in range(2))
    boxes = {}
    for i in sorted(arc_boxes, key=lambda i: (0, i) if i in best else (1, -likelihoods[i])):
        box, (src, dst, *_) = arc_boxes[i], arcs[i]
        twin = _nearest(box, namesakes[box.word, box.lang])
        # A word that is said twice running needs two boxes.
        if i in best or not twin or twin in entering[src] | leaving[dst]:
            twin, box.best = box, i in best
            namesakes[box.word, box.lang].append(box)
        boxes[i] = twin
        entering[dst].add(twin)
        leaving[src].add(twin)
    posteriors = lattice.posteriors().tolist()
    for i, box in _arc_boxes(lattice).items():
        if twin := _nearest(box, namesakes[box.word, box.lang]):
            twin.posterior = min(1, (twin.posterior or 0) + posteriors[i])
    return WordGraph(list(dict.fromkeys(boxes.values())), _links(arcs, boxes))


def lattice_posteriors(lattice: Lattice) -> Posteriors:
    """Return, for each frame, the summed posteriors of each language's words."""
    spoken = lattice.arcs["word"] != NO_WORD
    arcs, posteriors = lattice.arcs[spoken], lattice.posteriors()[spoken]
    steps = np.zeros((lattice.num_frames + 1, len(lattice.langs)))
    np.add.at(steps, (arcs["start"], arcs["lang"]), posteriors)
    np.subtract.at(steps, (arcs["end"], arcs["lang"]), posteriors)
    named = [column for column, lang in enumerate(lattice.langs) if lang]
    values = steps.cumsum(axis=0)[:-1, None, named].clip(0, 1)
    languages = [lattice.langs[column] for column in named]
    return Posteriors(values, ["the lattice's words"], languages, lattice.frame_shift)


def _arc_boxes(lattice: Lattice) -> dict[int, Box]:
    shift = lattice.frame_shift
    return {
        i: Box(lattice.words[word], lattice.langs[lang], start * shift, end * shift, 0.0)
        for i, (_, _, word, lang, start, end) in enumerate(lattice.arcs.tolist())
        if word != NO_WORD
    }


def _nearest(box: Box, others: Sequence[Box]) -> Box | None:
    near = [own for own in others if max(own.start, box.start) - min(own.end, box.end) <= _NEAR]
    return min(near, key=lambda own: abs(own.start + own.end - box.start - box.end), default=None)


def _links(arcs: Sequence[Sequence[int]], boxes: Mapping[int, Box]) -> list[tuple[Box, Box]]:
    arriving, links = defaultdict[int, list[Box]](list), []
    for i, (src, dst, *_) in enumerate(arcs):
        if i in boxes:
            links += [(before, boxes[i]) for before in arriving[src]]
        arriving[dst] += [boxes[i]] if i in boxes else arriving[src]
    return list(dict.fromkeys(links))
