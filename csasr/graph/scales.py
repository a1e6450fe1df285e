"""The weights that turn a path's separate scores into one."""

import math
from dataclasses import dataclass

from csasr.errors import CsasrError


@dataclass(frozen=True)
class Scales:
    """A path scores `am + lm_scale * lm + word_bonus * words`, in nats. Higher is better.

    In a token graph the bonus is paid for each piece.
    """

    lm_scale: float = 0.6
    word_bonus: float = 1.0

    def __post_init__(self) -> None:
        if not (0 <= self.lm_scale < math.inf and math.isfinite(self.word_bonus)):
            raise CsasrError(f"{self}: scales must be finite, and the LM scale 0 or more.")
