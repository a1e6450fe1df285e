"""Bringing an utterance to the level at which the networks were trained."""

import numpy as np

from csasr.audio.clipping import declipped, is_clipped
from csasr.audio.reading import Samples

# A quieter segment is raised to this peak. Filterbanks depend on the level.
_PEAK, _MAX_GAIN = 0.1, 300.0


def levelled(samples: Samples) -> Samples:
    """Return the samples without a DC offset or heavy clipping, and louder if very quiet."""
    centred = samples - samples.mean()
    centred = declipped(centred) if is_clipped(centred) else centred
    return centred * gain_for(np.abs(centred).max())


def gain_for(peak: float) -> np.float32:
    return np.float32(max(1, _PEAK / max(peak, _PEAK / _MAX_GAIN)))
