"""Settings from YAML, with errors that name the file and the key."""

from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.settings import Settings

_MOST_VALUES = 100_000

_Settings = TypeVar("_Settings", bound=Settings)


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, whose first value YAML would drop in silence."""

    def construct_document(self, node: yaml.Node) -> Any:
        """Count the values first, as a few aliases can stand for billions."""
        nodes = [node]
        for own in nodes:
            if isinstance(own, yaml.CollectionNode):
                nodes += chain(*own.value) if isinstance(own, yaml.MappingNode) else own.value
            if len(nodes) > _MOST_VALUES:
                raise yaml.YAMLError(f"with its aliases, it has over {_MOST_VALUES:,} values")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key '{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_mapping(path: Path, of_what: str) -> dict[str, Any]:
    values = parse_yaml(read_text(path), str(path)) or {}
    if not isinstance(values, dict):
        raise CsasrError(f"{path}: a config is a mapping of {of_what}.")
    return values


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


def parse_yaml(text: str, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CsasrError(f"{origin}:{line}: not valid YAML: {error.problem}.") from error
    except Exception as error:  # A tag such as `!!bool` lets PyYAML raise nearly anything.
        cause = str(error).partition("\n")[0]
        raise CsasrError(f"{origin}: not valid YAML: {cause}.") from error
