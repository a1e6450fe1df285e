"""Reading a YAML config, with `key=value` overrides."""

import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import ValidationError

from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.recipe.config import RecipeConfig
from csasr.settings import Settings

DEMO_CONFIG = Path(__file__).parent / "demo" / "demo.yaml"

_Settings = TypeVar("_Settings", bound=Settings)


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
            values[dotted] = _parse(text, f"--set {dotted}")
        return cls(values, Path(), "--set")


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, whose first value YAML would drop in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key '{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_config(path: Path, overrides: Sequence[str] = ()) -> RecipeConfig:
    """Return the validated config. Paths in `overrides` start from the working directory."""
    return load_changed(path, [Changes.typed(overrides)])


def load_changed(path: Path, changes: Sequence[Changes]) -> RecipeConfig:
    """Return the validated config, after each of `changes` in turn."""
    values = read_mapping(path, "sections, such as 'train:' and 'lm:'")
    values = {section: settings for section, settings in values.items() if settings is not None}
    folders = [
        (_set(values, dotted, value, own.origin), own.folder)
        for own in changes
        for dotted, value in own.values.items()
    ]
    origin = " with ".join([str(path), *(own.origin for own in changes if own.values)])

    def resolve(value: Any, key: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {name: resolve(member, (*key, name)) for name, member in value.items()}
        if isinstance(value, list | tuple):
            return [resolve(member, key) for member in value]
        if isinstance(value, Path):
            changed = (own for other, own in reversed(folders) if key[: len(other)] == other)
            folder = next(changed, path.parent)
            return (folder / os.path.expanduser(value)).resolve()  # noqa: PTH111
        return value

    as_written = validate(RecipeConfig, values, origin)
    return validate(RecipeConfig, resolve(as_written.model_dump(), ()), origin)


def read_mapping(path: Path, of_what: str) -> dict[str, Any]:
    values = _parse(read_text(path), str(path)) or {}
    if not isinstance(values, dict):
        raise CsasrError(f"{path}: a config is a mapping of {of_what}.")
    return values


def dump_config(config: RecipeConfig) -> str:
    return yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def validate(kind: type[_Settings], values: Any, origin: str) -> _Settings:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] != "value_error":
            cause = f"{cause}, not {first['input']!r:.60}"
        raise CsasrError(f"{origin}: {key + ': ' if key else ''}{cause}") from error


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


def _parse(text: str, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CsasrError(f"{origin}:{line}: not valid YAML: {error.problem}.") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise CsasrError(f"{origin}: not valid YAML: {str(error).splitlines()[0]}.") from error
