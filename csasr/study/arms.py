"""A study's arms, each with a validated config and a work folder for each seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from csasr.errors import CsasrError
from csasr.recipe.config import RecipeConfig
from csasr.recipe.config_file import Changes, load_changed
from csasr.recipe.work_dir import WorkDir
from csasr.settings_file import read_mapping, validate
from csasr.study.config import ArmConfig, StudyConfig

_OWN_KEYS = {"train.seed": "seeds", "decode.methods": "method"}


class Run(NamedTuple):
    seed: int
    config: RecipeConfig
    work: WorkDir


@dataclass(frozen=True)
class Arm:
    name: str
    method: str
    against: str | None
    runs: list[Run]


def load_arms(path: Path, root: Path, overrides: Sequence[str] = ()) -> list[Arm]:
    """Return a study's arms in order, to run under `root`.

    `overrides` change the base config, and so give way to what an arm sets. Arms that differ only
    in their method decode with all of those, which lets them share every stage.
    """
    study = validate(StudyConfig, read_mapping(path, "'base:' and 'arms:'"), str(path))
    arms = {name: arm or ArmConfig() for name, arm in study.arms.items()}
    keys = [*study.set, *(key for arm in arms.values() for key in arm.set)]
    for key in [*keys, *(override.partition("=")[0] for override in overrides)]:
        if instead := _OWN_KEYS.get(key.strip()):
            raise CsasrError(f"{path}: a study sets {key} itself. Use '{instead}:' in its file.")

    def run(name: str, arm: ArmConfig, seed: int) -> Run:
        alike = [other for other in arms.values() if other.set == arm.set]
        methods = {
            one.method or study.method for one in alike if seed in (one.seeds or study.seeds)
        }
        own = arm.set | {"train.seed": seed, "decode.methods": sorted(methods)}
        changes = [
            Changes(study.set, path.parent, str(path)),
            Changes.typed(overrides),
            Changes(own, path.parent, f"the arm '{name}' of {path}"),
        ]
        config = load_changed(path.parent / study.base, changes)
        return Run(seed, config, WorkDir(root / "arms" / name / f"seed-{seed}"))

    first = next(iter(arms))
    return [
        Arm(
            name,
            arm.method or study.method,
            arm.against or (None if name == first else first),
            [run(name, arm, seed) for seed in arm.seeds or study.seeds],
        )
        for name, arm in arms.items()
    ]


def hours_curve(arms: Sequence[Arm]) -> list[str]:
    """Name the arms whose `prepare.train_hours` is not that of the arm they are against, and it."""
    hours = {arm.name: arm.runs[0].config.prepare.train_hours for arm in arms}
    pairs = [(arm.name, arm.against) for arm in arms if arm.against and arm.against in hours]
    names = {name for own, other in pairs if hours[own] != hours[other] for name in (own, other)}
    return [name for name in hours if name in names]
