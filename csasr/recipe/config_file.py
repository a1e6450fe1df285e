"""Reading a YAML config, with `key=value` overrides."""

import os
import shlex
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from csasr.errors import CsasrError
from csasr.recipe.config import RecipeConfig
from csasr.settings_file import parse_yaml, read_mapping, validate

DEMO_CONFIG = Path(__file__).parent / "demo" / "demo.yaml"

# A config may be a stranger's. These keys let it run code, so only the command line may set them.
# A scheduler gets the data, and its answers are pickles.
_RUN_CODE = ("corpus", "script"), ("prepare", "allow_commands"), ("cluster", "scheduler")
_OUR_SCRIPTS = Path(__file__).resolve().parents[2] / "local"
_TYPED = "--set"


class Changes(NamedTuple):
    """Dotted keys and their values, whose paths start from `folder`. Errors name their `origin`."""

    values: Mapping[str, Any]
    folder: Path
    origin: str

    @classmethod
    def typed(cls, overrides: Sequence[str]) -> "Changes":
        """Read the `key=value` arguments of `--set`."""
        values = {}
        for override in overrides:
            dotted, equals, text = override.partition("=")
            if not equals or not dotted.strip():
                raise CsasrError(f"--set {override}: write key=value, such as train.epochs=5.")
            values[dotted] = parse_yaml(text, f"--set {dotted}")
        return cls(values, Path(), _TYPED)


def load_config(path: Path, overrides: Sequence[str] = ()) -> RecipeConfig:
    """Return the validated config. Paths in `overrides` start from the working directory."""
    return load_changed(path, [Changes.typed(overrides)])


def load_changed(path: Path, changes: Sequence[Changes]) -> RecipeConfig:
    """Return the validated config, after each of `changes` in turn."""
    values = read_mapping(path, "sections, such as 'train:' and 'lm:'")
    values = {section: settings for section, settings in values.items() if settings is not None}
    changed = [
        (_set(values, dotted, value, own.origin), own)
        for own in changes
        for dotted, value in own.values.items()
    ]
    origin = " with ".join([str(path), *(own.origin for own in changes if own.values)])

    def resolve(value: Any, key: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {name: resolve(member, (*key, name)) for name, member in value.items()}
        if isinstance(value, list | tuple):
            return [resolve(member, key) for member in value]
        setters = (own for other, own in reversed(changed) if key[: len(other)] == other)
        setter, dotted = next(setters, Changes({}, path.parent, str(path))), ".".join(map(str, key))
        if isinstance(value, Path):
            value = _absolute(value, setter, dotted)
        if value and key in _RUN_CODE and setter.origin != _TYPED and not _is_our_script(value):
            raise CsasrError(
                f"{setter.origin}: {dotted} lets code run, so a file cannot set it. "
                f"If you trust it, add --set {shlex.quote(f'{dotted}={value}')}"
            )
        return value

    as_written = validate(RecipeConfig, values, origin)
    return validate(RecipeConfig, resolve(as_written.model_dump(), ()), origin)


def dump_config(config: RecipeConfig) -> str:
    return yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def _absolute(path: Path, setter: Changes, dotted: str) -> Path:
    try:
        return (setter.folder / os.path.expanduser(path)).resolve()  # noqa: PTH111
    except (ValueError, RuntimeError) as error:  # A NUL, or a loop of links.
        raise CsasrError(f"{setter.origin}: {dotted} is not a path: {error}.") from error


def _is_our_script(value: object) -> bool:
    return isinstance(value, Path) and value.parent == _OUR_SCRIPTS


def _set(values: dict[str, Any], dotted: str, value: Any, origin: str) -> tuple[str, ...]:
    *sections, name = key = tuple(dotted.strip().split("."))
    if any(map(str.isdigit, key)):
        raise CsasrError(f"{origin} {dotted}: a list is set whole, as in lm.text=[a.txt,b.txt].")
    for section in sections:
        if not isinstance(values.get(section), dict):
            values[section] = {}
        values = values[section]
    values[name] = deepcopy(value)
    if key == ("corpus", "source") and value:  # The user's corpus takes the place of the config's.
        values.pop("script", None)
    return key
