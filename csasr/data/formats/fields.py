"""Times, channels, paths and words as people write them. A bad value raises ValueError."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

_CHANNEL_NAMES = {"a": 0, "l": 0, "left": 0, "b": 1, "r": 1, "right": 1}
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)
# `1,500` is left out: it may be one and a half, or fifteen hundred.
_DECIMAL_COMMA = re.compile(r"-?\d+,(\d{1,2}|\d{4,})|0,\d+")
_THOUSANDS = re.compile(r"\d{1,3}([\s.,])\d{3}(?!\1)[.,]\d+")  # Only with decimals is it plain.
_PATHS_TO_TRY = 200
_LONGEST_NUMBER = 40


def parse_seconds(value: str, unit: float = 1) -> float:
    """Read `1:23.5`, `00:01:23.5`, or a number of units such as `83.5` or `83,5`."""
    if len(value) > _LONGEST_NUMBER:
        raise ValueError(f"'{value:.40}...' is not a time")
    if grouped := _THOUSANDS.fullmatch(value):
        value = value.replace(grouped[1], "")
    if _NUMBER.fullmatch(value) or _DECIMAL_COMMA.fullmatch(value):
        return round(unit * float(value.replace(",", ".")), 9)
    if clock := _CLOCK.fullmatch(value):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        if hours >= 24 and not seconds:  # No call is so long. Excel does this to a typed `25:30`.
            return 60 * hours + minutes
        return 3600 * hours + 60 * minutes + seconds
    raise ValueError(f"'{value}' is not a time. Write seconds or mm:ss, such as 83.5 or 1:23.5")


def parse_end(value: str, unit: float = 1) -> float | None:
    """Read an end time, of which a blank and Kaldi's -1 mean the end of the recording."""
    seconds = parse_seconds(value, unit) if value else -unit
    return None if seconds == -unit else seconds


def parse_channel(value: str, names: Mapping[str, int] | None = None) -> int | None:
    """Read a blank or one of `names`. Without them: a number from 0, `A`, `B`, `left`, `right`."""
    if not value:
        return None
    if names:
        for name, channel in names.items():
            if name.casefold() == value.casefold():
                return channel
        raise ValueError(f"'{value}' is not among the layout's channels: {', '.join(names)}")
    if number := re.fullmatch(r"(\d+)([.,]0+)?", value):
        return int(number[1])
    if value.lower() in _CHANNEL_NAMES:
        return _CHANNEL_NAMES[value.lower()]
    raise ValueError(f"'{value}' is not a channel. Write 0 or 1, A or B, left or right")


def parse_path(value: str) -> Path:
    """Read a path that may be quoted, start with `~`, or have Windows' separators."""
    if "\0" in value:
        raise ValueError("the audio path holds a NUL character")
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value = value[1:-1]
    # Unlike its namesake in pathlib, this leaves a file called `~take2.wav` alone.
    return Path(os.path.expanduser(value.replace("\\", "/")))  # noqa: PTH111


def parse_words(value: Any) -> list[dict[str, Any]] | None:
    """Check a list of timed words. Anything else called `words`, such as a count, is not ours."""
    if not isinstance(value, list):
        return None
    for word in value:
        if not isinstance(word, dict) or not isinstance(word.get("word"), str):
            raise ValueError("each of 'words' must be an object with a 'word'")
        if not all(isinstance(word.get(key), int | float | None) for key in ("start", "end")):
            raise ValueError(f"the times of the word '{word['word']}' are not numbers")
    return value


def parse_conditions(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return `snr_db`, `codec` and `labelled_by`, but no blank one, nor an SNR such as `n/a`."""
    conditions: dict[str, Any] = {}
    decibels = (
        str(fields.get("snr_db")).strip().lower().replace(",", ".").removesuffix("db").rstrip()
    )
    if len(decibels) <= _LONGEST_NUMBER and _NUMBER.fullmatch(decibels):
        conditions["snr_db"] = float(decibels)
    for name in "codec", "labelled_by":
        if isinstance(value := fields.get(name), str) and value.strip():
            conditions[name] = value.strip()
    return conditions


def find_audio_root(manifest: Path, paths: Iterable[str], searched: list[Path]) -> Path:
    """Return the folder that a manifest's relative audio paths start from.

    It is the manifest's folder, unless more files are found from one of the three above it (a
    Kaldi recipe's root) or from the working directory. One root serves the whole manifest, so
    a missing file is never replaced by a namesake elsewhere. The paths tried go to `searched`.
    """
    folder = manifest.absolute().parent
    sample = [parse_path(path) for path in islice(paths, _PATHS_TO_TRY) if "\0" not in path]
    roots = [folder, *folder.resolve().parents[:3], Path.cwd()]
    searched += [root / path for root in roots for path in sample]
    return max(roots, key=lambda root: sum(is_file(root / path) for path in sample))


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, raise nothing for a name that is too long or not ours to see."""
    return os.path.isfile(path)  # noqa: PTH113
