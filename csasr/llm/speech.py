"""An utterance as the LM gets it: where each speech embedding lies, and what it starts from."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csasr.lattice.confusion import confusion_network
from csasr.lattice.lattice import Lattice
from csasr.llm.config import LlmModelConfig
from csasr.llm.vocabulary import Vocabulary
from csasr.results import Word
from csasr.runtime.whisper.mel import FRAME_RATE, MAX_FRAMES

Floats = NDArray[np.float32]

CUES = 4
MAX_SECONDS = MAX_FRAMES // FRAME_RATE
_RIVALS = 4
_LEAST_POSTERIOR = 0.3  # That a slot has a word at all.
_MARGIN = 0.04  # Seconds. A word is longer than its tokens' frames.
_SHORTEST_GAP, _GAP = 0.15, 0.4  # Seconds. The second is the most that one embedding covers.


class Speech(NamedTuple):
    """Each array but the first has a row for each embedding.

    Attributes:
        heard: The frozen encoder's (frames, width), or the samples for one that is fine-tuned.
        spans: Its first frame of the encoder, and one past its last.
        tokens, weights: The first pass's rival tokens there, and their posteriors.
        cues: The best word's posterior, that of no word, the seconds, and 1 if it opens a word.
    """

    heard: Floats
    spans: Floats
    tokens: NDArray[np.int64]
    weights: Floats
    cues: Floats

    def hiding(self, share: float, rng: np.random.Generator) -> "Speech":
        """Return it without what the first pass made of this share of the words."""
        words = self.cues[:, -1].cumsum().astype(int)
        shown = (rng.random(len(words) + 1) >= share)[words, None]
        cues = np.hstack([self.cues[:, :2] * shown, self.cues[:, 2:]])
        return self._replace(weights=self.weights * shown, cues=cues)


def make_speech(
    heard: Floats, lattice: Lattice, vocabulary: Vocabulary, config: LlmModelConfig
) -> Speech:
    seconds, step = lattice.num_frames * lattice.frame_shift, config.adaptor.parts
    if config.speech == "frames":
        speech = _blank(heard, round(seconds * FRAME_RATE) // step)
        speech.spans[:] = step * (np.arange(len(speech.spans))[:, None] + [0, 1])
        return speech
    slots = list(_with_gaps(heard_words(lattice), seconds))
    spelt = iter(vocabulary.encode([word.word for slot in slots for word in slot]))
    rivals = [list(islice(spelt, len(slot))) for slot in slots]
    speech, first = _blank(heard, sum(len(own[0]) or 1 for own in rivals)), 0
    for slot, own in zip(slots, rivals, strict=True):
        best, count = slot[0], len(own[0]) or 1
        rows, first = slice(first, first + count), first + count
        edges = FRAME_RATE * np.linspace(best.start - _MARGIN, best.end + _MARGIN, count + 1)
        speech.spans[rows] = np.stack([edges[:-1], edges[1:]], axis=1)
        for column, (word, tokens) in enumerate(zip(slot, own, strict=True)):
            speech.tokens[rows][: len(tokens), column] = tokens[:count]
            speech.weights[rows][: len(tokens), column] = word.conf
        speech.cues[rows] = best.conf, 1 - sum(w.conf for w in slot), best.end - best.start, 0
        speech.cues[rows][:1, -1] = 1
    return speech


def heard_words(lattice: Lattice) -> list[list[Word]]:
    """Return the likeliest words of each slot that may well have one."""
    slots = ([word for word in slot if word.word] for slot in confusion_network(lattice))
    return [slot[:_RIVALS] for slot in slots if sum(w.conf for w in slot) >= _LEAST_POSTERIOR]


def _with_gaps(slots: list[list[Word]], seconds: float) -> Iterator[list[Word]]:
    """Add a slot without a word wherever the first pass may have missed one, beside its others."""
    end = 0.0
    for at, slot in enumerate([*slots, []]):
        start = slot[0].start if slot else seconds
        if start - end >= _SHORTEST_GAP:
            early, late = (end, min(start, end + _GAP)), (max(end, start - _GAP), start)
            is_inner = at and slot
            spans = [early, late] if is_inner and early != late else [early if at else late]
            yield from ([Word("", "", *span, conf=0)] for span in spans)
        if slot:
            yield slot
            end = max(end, slot[0].end)


def _blank(heard: Floats, count: int) -> Speech:
    spans, weights, cues = (np.zeros((count, n), np.float32) for n in (2, _RIVALS, CUES))
    return Speech(heard, spans, np.zeros((count, _RIVALS), np.int64), weights, cues)
