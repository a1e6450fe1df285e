"""Where words, lattices and language posteriors lie on an utterance's time axis, in pixels."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise

import numpy as np

from csasr.lattice.lattice import Lattice
from csasr.report.heads import Posteriors
from csasr.report.word_graph import Box, WordGraph, likeliest_words
from csasr.scoring.utterances import Utterance

MAX_SECONDS = 60
_FULL_WIDTH, _LEAST_SCALE, _MOST_SCALE = 1040, 160, 500
_LETTER, _PADDING, _GAP = 7.5, 10, 12


class Timeline:
    """An utterance's first `MAX_SECONDS`, at `scale` pixels to the second."""

    def __init__(self, seconds: float) -> None:
        self.seconds = min(seconds, MAX_SECONDS)
        self.scale = int(np.clip(_FULL_WIDTH / max(seconds, 1), _LEAST_SCALE, _MOST_SCALE))
        self.width = round(self.seconds * self.scale)
        self.ticks = np.arange(0, self.seconds, 0.5).tolist()

    def words(self, utterance: Utterance) -> WordGraph | None:
        """Return an utterance's words, if it has their times."""
        if not utterance.times:
            return None
        languages = utterance.languages or [""] * len(utterance.words)
        labelled = zip(utterance.words, languages, utterance.times, strict=True)
        return self._placed(WordGraph([Box(word, lang, *span) for word, lang, span in labelled]))

    def lattice(self, lattice: Lattice) -> WordGraph:
        """Return a lattice's likeliest paths."""
        return self._placed(likeliest_words(lattice))

    def curves(self, posteriors: Posteriors) -> dict[str, list[str]]:
        """Return for each language each source's SVG points: x in frames, y from 100 up to 0."""
        frames = round(self.seconds / posteriors.frame_shift)
        heights = np.rint(100 - 100 * posteriors.values[:frames]).astype(int)
        return {
            lang: [_points(own) for own in heights[:, :, column].T.tolist()]
            for column, lang in sorted(enumerate(posteriors.languages), key=lambda pair: pair[1])
        }

    def _placed(self, graph: WordGraph) -> WordGraph:
        """Put the best words in the top lane, and the others below it, the likeliest first."""
        boxes = [box for box in graph.boxes if box.start < self.seconds]
        lanes = defaultdict[int, list[Box]](list)
        for box in sorted(boxes, key=lambda box: -2 if box.best else -(box.posterior or 0)):
            box.left = round(box.start * self.scale)
            if box.best and lanes[0]:
                box.left = max(box.left, lanes[0][-1].left + lanes[0][-1].width + _GAP // 2)
            letters = sum(unicodedata.category(char) != "Mn" for char in box.word)
            span = round(min(box.end, self.seconds) * self.scale) - box.left - _GAP
            box.width = max(span, round(_LETTER * max(letters, 3)) + _PADDING)
            box.lane = next(n for n in count(not box.best) if not _collides(box, lanes[n]))
            lanes[box.lane].append(box)
        drawn = set(boxes)
        return WordGraph(boxes, [link for link in graph.links if drawn.issuperset(link)])


def _collides(box: Box, lane: Sequence[Box]) -> bool:
    return any(box.left < own.left + own.width and own.left < box.left + box.width for own in lane)


def _points(heights: Sequence[int]) -> str:
    """Start and end at the floor, and leave out the frames inside a level stretch."""
    padded = [100, *heights, 100]
    turns = {n + side for n, (a, b) in enumerate(pairwise(padded)) if a != b for side in (0, 1)}
    return " ".join(f"{n - 0.5:g},{padded[n]}" for n in sorted(turns))
