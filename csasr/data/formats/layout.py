"""How to read a vendor's spreadsheets: a small YAML file, which is given in their place."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from csasr.data.formats.fields import parse_path
from csasr.errors import CsasrError
from csasr.settings import Settings
from csasr.settings_file import read_mapping, validate

Column = Literal["call", "text", "id", "speaker", "channel", "start", "end", "duration"]

_NOT_AUDIO = frozenset(
    [".txt", ".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".xml", ".srt", ".vtt", ".docx", ".pdf"]
)


class Layout(Settings):
    """The defaults are those of a table without a layout file. Paths start from its folder."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    tables: str = ""  # A file, or a pattern such as `batches/*.xlsx`.
    sheet: str | None = None  # Unset, every visible sheet that has the columns.
    columns: dict[Column, str] = Field(default_factory=dict)  # Each one's heading.
    # Where a row's call is named, if each has a file or a sheet of its own.
    call_from: Literal["column", "file", "sheet"] = "column"
    fill_down: bool = False  # A blank call is that of the row above, as in merged cells.
    audio_dir: Path | None = None  # Holds each call's audio at any depth, with any extension.
    # What the channel column's words mean, such as `{Agent: 0, Customer: 1}` or `{1: 0, 2: 1}`.
    channels: dict[str, Annotated[int, Field(ge=0)]] = Field(default_factory=dict)
    time_unit: Literal["s", "ms"] = "s"  # Of plain numbers.


def read_layout(path: Path) -> tuple[Layout, list[Path]]:
    """Return a layout and the tables that it describes."""
    values = read_mapping(path, "settings, such as 'tables:' and 'columns:'")
    layout = validate(Layout, values, str(path))
    if not layout.tables:
        raise CsasrError(f"{path}: names no table. Add a line such as 'tables: calls.xlsx'.")
    named = path.parent / parse_path(layout.tables)
    matches = glob.glob(str(parse_path(layout.tables)), root_dir=path.parent, recursive=True)  # noqa: PTH207
    # Excel keeps a file called `~$calls.xlsx` beside one that is open.
    found = [path.parent / name for name in sorted(matches) if not Path(name).name.startswith("~$")]
    if not found and not named.is_file():
        raise CsasrError(f"{path}: tables: nothing matches {named}.")
    if layout.audio_dir:
        folder = path.absolute().parent / parse_path(str(layout.audio_dir))
        if not folder.is_dir():
            raise CsasrError(f"{path}: audio_dir: {folder} is not a folder.")
        layout = layout.model_copy(update={"audio_dir": folder})
    return layout, [named] if named.is_file() else found


def table_folders(path: Path, layout: Layout) -> Iterator[Path]:
    """Yield the folders in which a new file could match the layout's pattern of tables."""
    pattern = parse_path(layout.tables)
    for part in pattern, *pattern.parents:
        if glob.has_magic(str(part)):
            names = glob.glob(f"{part.parent}/", root_dir=path.parent, recursive=True)  # noqa: PTH207
            yield from (path.parent / name for name in names)


class CallFinder:
    """Finds a call's audio in a folder by its path there, its file's name, or that name's stem."""

    def __init__(self, folder: Path, searched: list[Path]) -> None:
        self._folder = folder
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for parent, folders, names in os.walk(folder):
            searched.append(Path(parent))
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(parent, name).relative_to(folder) for name in sorted(names)):
                if path.suffix.lower() not in _NOT_AUDIO:
                    self._by_stem[path.stem].append(str(path))

    def __call__(self, call: str) -> str:
        """Return a path within the folder. It is the call itself if there is no such file."""
        named = parse_path(call)
        found = self._by_stem.get(named.name) or self._by_stem.get(named.stem, [])
        exact = [path for path in found if str(named) in (path, str(Path(path).with_suffix("")))]
        found = exact or [path for path in found if Path(path).name == named.name] or found
        if len(found) > 1:
            raise ValueError(
                f"'{call}' may be {' or '.join(found[:2])} in {self._folder}. Keep one"
            )
        return found[0] if found else call
