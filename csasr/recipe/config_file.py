"""Reading a YAML config, with `key=value` overrides."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.recipe.config import RecipeConfig

DEMO_CONFIG = Path(__file__).parent / "demo" / "demo.yaml"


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
    values = _parse(read_text(path), str(path)) or {}
    if not isinstance(values, dict):
        raise CsasrError(f"{path}: a config is a mapping of sections, such as 'train:' and 'lm:'.")
    values = {section: settings for section, settings in values.items() if settings is not None}
    overridden = [_override(values, override) for override in overrides]
    origin = f"{path} with --set" if overrides else str(path)

    def resolve(value: Any, key: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {name: resolve(member, (*key, name)) for name, member in value.items()}
        if isinstance(value, list | tuple):
            return [resolve(member, key) for member in value]
        if isinstance(value, Path):
            typed = any(key[: len(other)] == other for other in overridden)
            return ((Path() if typed else path.parent) / os.path.expanduser(value)).resolve()  # noqa: PTH111
        return value

    return _validate(resolve(_validate(values, origin).model_dump(), ()), origin)


def dump_config(config: RecipeConfig) -> str:
    return yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def _validate(values: Any, origin: str) -> RecipeConfig:
    try:
        return RecipeConfig.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] != "value_error":
            cause = f"{cause}, not {first['input']!r:.60}"
        raise CsasrError(f"{origin}: {key + ': ' if key else ''}{cause}") from error


def _override(values: dict[str, Any], override: str) -> tuple[str, ...]:
    dotted, equals, text = override.partition("=")
    if not equals or not dotted.strip():
        raise CsasrError(f"--set {override}: write key=value, such as train.epochs=5.")
    *sections, name = key = tuple(dotted.strip().split("."))
    if any(map(str.isdigit, key)):
        raise CsasrError(f"--set {override}: a list is set whole, as in lm.text=[a.txt,b.txt].")
    for section in sections:
        if not isinstance(values.get(section), dict):
            values[section] = {}
        values = values[section]
    values[name] = _parse(text, f"--set {dotted}")
    return key


def _parse(text: str, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CsasrError(f"{origin}:{line}: not valid YAML: {error.problem}.") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise CsasrError(f"{origin}: not valid YAML: {str(error).splitlines()[0]}.") from error
