"""A study's file: a base config, and arms that change it."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from csasr.recipe.config import Method
from csasr.settings import Settings


def _distinct(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("a seed is given twice")
    return seeds


def _dotted(values: dict[str, Any]) -> dict[str, Any]:
    """Turn `train: {epochs: 3}` into `train.epochs: 3`, which keeps the rest of its section."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, dict) and value and "." not in key:
            flat |= {f"{key}.{name}": own for name, own in value.items()}
        else:
            flat[key] = value
    return flat


_Changes = Annotated[dict[str, Any], AfterValidator(_dotted)]
# An arm's name is also a folder's, and a table's cell.
_Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_.+-]{0,59}$")]
_Seeds = Annotated[
    list[Annotated[int, Field(ge=0)]],
    Field(min_length=1, max_length=100),
    AfterValidator(_distinct),
]


class ArmConfig(Settings):
    set: _Changes = Field(default_factory=dict)  # Dotted keys, as for `csasr run --set`.
    method: Method | None = None
    seeds: _Seeds | None = None
    against: str | None = None  # The arm to compare with. Unset, it is the first.


class StudyConfig(Settings):
    """`set` applies before each arm's own. `method` and `seeds` are for arms that have none."""

    base: Path
    set: _Changes = Field(default_factory=dict)
    method: Method = "1best"
    seeds: _Seeds = Field([0])
    arms: dict[_Name, ArmConfig | None] = Field(min_length=1, max_length=1000)

    @model_validator(mode="after")
    def _check_arms(self) -> "StudyConfig":
        for name, arm in self.arms.items():
            if arm and arm.against is not None and arm.against not in self.arms.keys() - {name}:
                raise ValueError(f"the arm '{name}' is against '{arm.against}', not another arm")
        return self
