"""Which of a table's columns hold what: by a layout's headings, or by other tools' usual names."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from csasr.data.formats.json_lines import Record
from csasr.data.formats.layout import Layout
from csasr.errors import CsasrError

# Of several names in one table, the earliest here is used.
_USUAL = {
    "audio": "audio audiofilepath audiopath audiofile wav wavpath path filepath filename file",
    "call": "call callid recording recordingid",
    "text": "text transcript transcription sentence",
    "id": "id uttid utteranceid",
    "speaker": "speaker speakerid spk spkid clientid",
    "channel": "channel",
    "start": "start starttime begin offset",
    "end": "end endtime stop",
    "duration": "duration",
    "words": "words",
    "snr_db": "snrdb snr",
    "codec": "codec",
    "labelled_by": "labelledby",
}
# Ignoring `start_ms` would pair each line with the whole recording.
_TIME = re.compile("(start|begin|offset|end).*|from|to|timestamp")


class Columns:
    def __init__(self, path: Path, layout: Layout, needs_text: bool) -> None:
        self._path, self._headings = path, layout.columns
        self._names = {column: names.split() for column, names in _USUAL.items()}
        self._names |= {column: [_bare(heading)] for column, heading in layout.columns.items()}
        if "call" in layout.columns:
            del self._names["audio"]
        needed = {column: self._names[column] for column in layout.columns}
        if layout.call_from == "column":
            needed.setdefault("call", self._names.get("audio", []) + self._names["call"])
        if needs_text or not needed:
            needed["text"] = self._names["text"]
        self._needed = needed
        self._positions: dict[tuple[str, ...], dict[str, int]] = {}

    @property
    def wanted(self) -> str:
        """What a header must name, for an error."""
        headings = {"call": "audio"} | self._headings
        listed = " and ".join(f"'{headings.get(column, column)}'" for column in self._needed)
        return f"the columns {listed}" + ("" if self._headings else " (a layout file maps others)")

    def is_header(self, cells: list[str]) -> bool:
        names = set(map(_bare, cells))
        return all(names.intersection(own) for own in self._needed.values())

    def pick(self, cells: Iterable[tuple[str, Any]]) -> Record:
        """Return the cells that we read, by our names for them."""
        pairs = list(cells)
        header = tuple(name for name, _ in pairs)
        if header not in self._positions:
            self._positions[header] = self._find(header)
        return {column: pairs[at][1] for column, at in self._positions[header].items()}

    def _find(self, header: tuple[str, ...]) -> dict[str, int]:
        names, positions = list(map(_bare, header)), {}
        for column, own in self._names.items():
            if name := next((name for name in own if name in names), None):
                if names.count(name) > 1:
                    raise CsasrError(f"{self._path}: two columns are called '{name}'. Rename one.")
                positions[column] = names.index(name)
        unread = [name for at, name in enumerate(names) if at not in positions.values()]
        timed = "start" in positions and {"end", "duration"} & positions.keys()
        if not timed and (name := next(filter(_TIME.fullmatch, unread), None)):
            raise CsasrError(
                f"{self._path}: unknown column '{header[names.index(name)]}'. "
                "Give 'start' and 'end' in seconds, or map them in a layout file."
            )
        return positions


def _bare(name: str) -> str:
    """`Speaker ID` is `speakerid`, and `Start (s)` and `Start (mm:ss)` are `start`."""
    return re.sub(r"\((s|secs?|seconds|(h+:)?m+:ss[.\w]*)\)|[\W_]", "", name.lower()) or name
