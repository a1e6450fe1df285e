"""From one segment of a call to its lattice and words."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.audio.segmenter import Segment
from csasr.hotwords.bias import Bias
from csasr.lattice.lattice import Lattice
from csasr.results import Transcript
from csasr.runtime.windows import LogProbs
from csasr.search.decoder import Decoder

# Words this near the edge of an overlap lack context, and so does the first word of a search.
_MARGIN, _LEAD_IN = 0.75, 1.5  # Seconds.

_P = TypeVar("_P", bound="Passage")


@dataclass(frozen=True, eq=False)
class Passage:
    """What one party said between two cuts.

    Attributes:
        start: The second of the recording at which the lattice's first frame lies.
        transcript: The lattice's best path, with times from the start of the recording.
    """

    channel: int
    start: float
    lattice: Lattice
    transcript: Transcript

    def with_lattice(self: _P, lattice: Lattice) -> _P:
        return replace(self, lattice=lattice, transcript=lattice.best_path().shifted(self.start))


@dataclass(frozen=True, eq=False)
class HeardPassage(Passage):
    """A passage with what the first pass heard, for labelling and for a rescorer that listens.

    Attributes:
        log_probs: The frames that the search read.
        segment: The audio that they are part of. It may begin earlier and end later.
    """

    log_probs: LogProbs
    segment: Segment

    @property
    def samples(self) -> Samples:
        """The segment's, from the first frame on."""
        return self.segment.samples[round(self.start * SAMPLE_RATE) - self.segment.start :]


def handover(segment: Segment, log_probs: LogProbs, decoder: Decoder, bias: Bias | None) -> int:
    """Return the frame from which the next segment's words count.

    Where the two overlap, it is the middle of the widest gap between words. Both networks' outputs
    are then cut at one instant that is inside no word, so none is lost or doubled.
    """
    if not segment.overlap:
        return len(log_probs)
    shift, overlap = decoder.frame_shift, segment.overlap / SAMPLE_RATE
    first = len(log_probs) - round((overlap + _LEAD_IN) / shift)
    [lattice] = decoder.decode([log_probs[first:]], hotwords=bias)
    earliest, latest = _LEAD_IN + _MARGIN, _LEAD_IN + overlap - _MARGIN
    edges = [0.0, *(time for w in lattice.best_path().words for time in (w.start, w.end)), np.inf]
    gaps = [(max(a, earliest), min(b, latest)) for a, b in list(pairwise(edges))[::2]]
    start, end = max(gaps, key=lambda gap: gap[1] - gap[0])
    return first + round((start + end) / 2 / shift)
