"""What the encoder would have seen in the silence that pads its input to 30 s.

Whisper always had that silence, and its attention leans on it: without it the features change so
much that its own decoder fails. The silence looks much the same after any speech, so each head gets
a few fixed keys and values in its place, and a short clip costs no more than its length.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

FIRST_FRAME = 1000
"""The summary is of the silence from here on, where no segment's own frames lie."""

_CLUSTERS, _ROUNDS = 32, 2
_WEIGHT = 2.4  # The silence after a usual clip is this many times as long as the part summarised.


def summarise(keys: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Cluster each head's (heads, frames, size) keys. Return mean keys, values and log weights.

    A few outlying keys take most of the attention, so clusters start as far apart as they can.
    """
    heads = np.arange(len(keys))
    centres = [keys[:, 0]]
    distances = np.full(keys.shape[:2], np.inf)
    for _ in range(_CLUSTERS - 1):
        distances = np.minimum(distances, np.square(keys - centres[-1][:, None]).sum(-1))
        centres.append(keys[heads, distances.argmax(1)])
    means = np.stack(centres, axis=1)
    for _ in range(_ROUNDS):
        nearest = (np.square(means).sum(-1)[..., None] - 2 * means @ keys.swapaxes(1, 2)).argmin(1)
        members = (nearest[:, None] == np.arange(_CLUSTERS)[:, None]).astype(np.float32)
        sizes = members.sum(-1, keepdims=True).clip(1e-6)
        means = members @ keys / sizes
    return means, members @ values / sizes, np.log(_WEIGHT * sizes).swapaxes(1, 2)
