"""From one segment of a call to its lattice and words."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from csasr.audio.clipping import declipped, is_clipped
from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.audio.segmenter import Segment
from csasr.hotwords.bias import Bias
from csasr.lattice.lattice import Lattice
from csasr.results import Transcript
from csasr.runtime.windows import LogProbs
from csasr.search.decoder import Decoder

# A quieter segment is raised to this peak. Filterbanks depend on the level.
_PEAK, _MAX_GAIN = 0.1, 300.0
# Words this near the edge of an overlap lack context, and so does the first word of a search.
_MARGIN, _LEAD_IN = 0.75, 1.5  # Seconds.


@dataclass(frozen=True, eq=False)
class Passage:
    """What one party said between two cuts.

    Attributes:
        start: The second of the recording at which the lattice's first frame lies.
        transcript: The lattice's best path, with times from the start of the recording.
        log_probs: What the search read. A live or rescored passage keeps no frames of it.
        segment: The audio that those frames are part of, in the same passages.
    """

    channel: int
    start: float
    lattice: Lattice
    transcript: Transcript
    log_probs: LogProbs = field(default_factory=lambda: np.empty((0, 0), np.float32))
    segment: Segment | None = None

    @classmethod
    def of(cls, channel: int, start: float, lattice: Lattice) -> "Passage":
        return cls(channel, start, lattice, lattice.best_path().shifted(start))


def levelled(samples: Samples) -> Samples:
    """Return the samples without a DC offset or heavy clipping, and louder if very quiet."""
    centred = samples - samples.mean()
    centred = declipped(centred) if is_clipped(centred) else centred
    return centred * gain_for(np.abs(centred).max())


def gain_for(peak: float) -> np.float32:
    return np.float32(max(1, _PEAK / max(peak, _PEAK / _MAX_GAIN)))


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
