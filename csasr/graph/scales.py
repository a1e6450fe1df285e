"""The weights that turn a path's separate scores into one, and posteriors into confidences."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from csasr.errors import CsasrError

# Products of scales and scores must fit the search's 32-bit floats.
_MOST = 1e9


def _are_usable(numbers: Iterable[float]) -> bool:
    return all(abs(number) <= _MOST for number in numbers)


@dataclass(frozen=True)
class Calibration:
    """A word's confidence is the sigmoid of a weighted sum. By default it is the raw posterior.

    Attributes:
        posterior_scale: Multiplies path scores before they become posteriors.
        log_odds: The weight of the log odds of the word's posterior.
        neighbours: That of the mean posterior of the words around it.
        acoustic: That of its acoustic score for each frame.
        lm: That of its LM score.
        duration: That of the logarithm of its number of frames.
    """

    posterior_scale: float = 1.0
    intercept: float = 0.0
    log_odds: float = 1.0
    neighbours: float = 0.0
    acoustic: float = 0.0
    lm: float = 0.0
    duration: float = 0.0

    def __post_init__(self) -> None:
        if not (_are_usable(asdict(self).values()) and self.posterior_scale > 0):
            raise CsasrError(f"{self}: values must be within ±1e9, the posterior scale above 0.")


@dataclass(frozen=True)
class Scales:
    """A path scores `am + lm_scale * lm + word_bonus * words`, in nats. Higher is better.

    In a token graph the bonus is paid for each piece.

    Attributes:
        weights: For a lattice's other scores, by name. One that is not listed has the weight 1.
        calibration: What was fitted to make confidences at these scales true.
    """

    lm_scale: float = 0.6
    word_bonus: float = 1.0
    weights: Mapping[str, float] = field(default_factory=dict, hash=False)
    calibration: Calibration = Calibration()

    def __post_init__(self) -> None:
        numbers = self.lm_scale, self.word_bonus, *self.weights.values()
        if not (_are_usable(numbers) and self.lm_scale >= 0):
            raise CsasrError(f"{self}: scales must be within ±1e9, and the LM scale 0 or more.")
        if self.weights.keys() & {"am", "lm"}:
            raise CsasrError("'am' always has the weight 1, and the weight of 'lm' is `lm_scale`.")

    def __str__(self) -> str:
        others = "".join(f", {name} weight {value:.3g}" for name, value in self.weights.items())
        return f"LM scale {self.lm_scale:.3g}, word bonus {self.word_bonus:.3g}{others}"

    def weight(self, name: str) -> float:
        """Return what the score of this name is multiplied by."""
        return self.lm_scale if name == "lm" else self.weights.get(name, 1.0)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"weights": dict(self.weights)}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Scales":
        """Read what `to_json` wrote. A member that is left out has its default."""
        try:
            return cls(**{**values, "calibration": Calibration(**values.get("calibration", {}))})
        except (TypeError, AttributeError, OverflowError) as error:
            raise CsasrError(
                "'scales' must hold the numbers 'lm_scale' and 'word_bonus', and may hold "
                "'weights' and 'calibration', which are objects of numbers."
            ) from error
