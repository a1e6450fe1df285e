"""Made-up speakers: each number has its own blend of voices, accent, rate and pitch."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from csasr.data.synthesis.onnx_parts import Floats
from csasr.data.synthesis.pronunciation import Accent

SPEAKERS = 5000


@dataclass(frozen=True)
class Speaker:
    """A way of talking.

    Attributes:
        timbre, prosody: The weight of each of Kokoro's voices. They sum to 1; some may be negative.
        rate: Speech sounds a second.
        pitch, pitch_range: Factors on the voices' own.
        hesitation: The chance of a pause after each word.
    """

    timbre: Mapping[str, float]
    prosody: Mapping[str, float]
    accent: Accent
    rate: float
    pitch: float
    pitch_range: float
    hesitation: float

    @classmethod
    def numbered(cls, number: int, voices: list[str]) -> "Speaker":
        rng = np.random.default_rng(number)
        accent, sex = Accent.draw(rng), str(rng.choice(["f", "m"]))
        return cls(
            timbre=_blend(voices, sex, rng.uniform(0, 1), rng),
            prosody=_blend(voices, sex, rng.uniform(0, 0.9 if accent.dialect else 0.65), rng),
            accent=accent,
            rate=rng.uniform(11.5, 15) + 3 * accent.haste,
            pitch=rng.lognormal(0, 0.1),
            pitch_range=rng.uniform(0.5, 1.3),
            hesitation=rng.choice([0, 0.04, 0.12]),
        )

    def style(self, voices: Mapping[str, Floats], symbols: int) -> Floats:
        """Return Kokoro's style vector for an input of this length."""
        timbre, prosody = (
            np.sum([weight * voices[name][symbols] for name, weight in blend.items()], axis=0)
            for blend in (self.timbre, self.prosody)
        )
        return np.concatenate([timbre[:128], prosody[128:]]).astype(np.float32)


def _blend(
    voices: list[str], sex: str, foreign: float, rng: np.random.Generator
) -> dict[str, float]:
    """Mix two Hindi voices, which bring the accent, with a `foreign` share of any two."""
    blend = dict.fromkeys(voices, 0.0)
    for share, names in (1 - foreign, [v for v in voices if v[0] == "h"]), (foreign, voices):
        # Mostly of one sex, or every blend would have a middling pitch.
        odds = np.array([1 if name[1] == sex else 0.1 for name in names])
        first, second = rng.choice(names, 2, replace=False, p=odds / odds.sum())
        balance = rng.uniform(0.5, 1.3)  # Past 1, it moves away from the second voice.
        blend[first] += share * balance
        blend[second] += share * (1 - balance)
    return {name: weight for name, weight in blend.items() if weight}
