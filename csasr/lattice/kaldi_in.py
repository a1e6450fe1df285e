"""Reading Kaldi's text lattices, compact or not."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from csasr.errors import CsasrError
from csasr.files import read_lines
from csasr.graph.scales import Scales
from csasr.lattice.kaldi_out import BLANK_LABEL, KALDI_FOLDER
from csasr.lattice.lattice import NO_WORD, WORD_ARC, Lattice
from csasr.lines import stream_lines

UNKNOWN_LANGUAGE = "und"
_END = -1
_MAX_COST = 1e30
_FIELDS = {"frame_shift": float, "of_pieces": bool, "languages": dict}
_AS_TEXT = "Make Kaldi text with `lattice-copy 'ark:gunzip -c lat.1.gz|' ark,t:lat.txt`."


class _Arc(NamedTuple):
    src: int
    dst: int
    word: str
    graph_cost: float
    acoustic_cost: float
    labels: list[int]


def read_kaldi_lattices(
    path: Path | str,
    words: Path | str | None = None,
    frame_shift: float | None = None,
    on_error: Callable[[CsasrError], None] | None = None,
) -> Iterator[tuple[str, Lattice]]:
    """Yield ids and lattices, with the negated costs as `lm` and `am`, at scale 1 and no bonus.

    Args:
        words: The symbol table, if the labels are numbers; by default `words.txt` beside `path`.
            Beside our own table, a header gives the frame shift and the languages.
        frame_shift: In seconds; by default the header's, or 0.01.
        on_error: Is told of each broken lattice, and the rest are read. Without it, that raises.
    """
    path = Path(path)
    lines = _numbered_lines(path)
    table = Path(words) if words else path.with_name("words.txt")
    header: dict[str, Any] = {"frame_shift": 0.01, "of_pieces": False, "languages": {}}
    if table.with_name(KALDI_FOLDER.header_name).exists():
        header = KALDI_FOLDER.read_header(table.parent, _FIELDS, None)
    reader = _Reader(
        _read_symbols(table) if words or table.exists() else {},
        {str(label): code for code, label in header["languages"].items()},
        header["frame_shift"] if frame_shift is None else frame_shift,
        header.get("token_digest", "kaldi"),
        header["of_pieces"],
    )
    if not 0 < reader.frame_shift < math.inf:
        raise CsasrError(f"{path}: the frame shift must be above 0, not {reader.frame_shift}.")
    keys = set()
    for (line, (key, *rest)), *rows in (list(g) for full, g in groupby(lines, _has_fields) if full):
        first_line = line
        try:
            if rest:
                raise ValueError("a lattice must start with its id alone, and hold no blank line")
            if key in keys:
                raise ValueError("an earlier lattice has this id")
            keys.add(key)
            arcs = []
            for line, fields in rows:  # noqa: B007
                arcs.append(reader.parse(fields))
            line = first_line
            lattice = reader.assemble(arcs)
        except ValueError as error:
            fault = CsasrError(f"{path}:{line}: lattice '{key[:60]}': {error}. Mend or remove it.")
            if on_error is None:
                raise fault from error
            on_error(fault)
        else:
            yield key, lattice


def _has_fields(line: tuple[int, list[str]]) -> bool:
    return bool(line[1])


def _numbered_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    try:
        yield from enumerate(map(str.split, stream_lines(path)), 1)
    except CsasrError as error:
        if error.__cause__:  # The file could not be read at all.
            raise
        raise CsasrError(f"{path}: is binary, or not UTF-8. {_AS_TEXT}") from error


def _read_symbols(path: Path) -> dict[int, str]:
    symbols = {}
    for number, fields in enumerate(map(str.split, read_lines(path)), 1):
        if len(fields) == 2 and fields[1].isdecimal() and len(fields[1]) < 20:
            symbols[int(fields[1])] = fields[0]
        elif fields:
            raise CsasrError(f"{path}:{number}: each line must hold a word and then its number.")
    return symbols


def _number(text: str, what: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"'{text[:30]}' is not {what}")
    return int(text)


@dataclass(frozen=True)
class _Reader:
    symbols: Mapping[int, str]
    languages: Mapping[str, str]
    frame_shift: float
    token_digest: str
    of_pieces: bool

    def parse(self, fields: list[str]) -> _Arc:
        """Read `src dst [input] word [weight]`, or `state [weight]` as an arc to `_END`."""
        weight = fields.pop().split(",") if "," in fields[-1] else ["0", "0"]
        if len(fields) not in (1, 3, 4) or len(weight) > 3:
            raise ValueError("this is neither `src dst word graph,acoustic,ids` nor a final state")
        try:
            costs = float(weight[0]), float(weight[1])
        except ValueError:
            costs = math.nan, math.nan
        if not all(abs(cost) < _MAX_COST or cost == math.inf for cost in costs):
            raise ValueError(f"'{','.join(weight[:2])[:40]}' is not a pair of costs")
        ids = [*fields[2:-1], *"".join(weight[2:]).split("_")]
        labels = [_number(id, "a transition id") for id in ids if id not in ("", "0")]
        src = _number(fields[0], "a state")
        if len(fields) == 1:
            return _Arc(src, _END, "", *costs, labels)
        return _Arc(src, _number(fields[1], "a state"), self._word(fields[-1]), *costs, labels)

    def assemble(self, arcs: list[_Arc]) -> Lattice:
        """Return the paths from the first line's state. With no lines, no words were found."""
        arcs = _on_paths(arcs or [_Arc(0, _END, "", 0, 0, [])])
        nodes, frames = {arcs[0].src: 0}, defaultdict[int, int](int)
        words, langs = {"": NO_WORD}, dict[str, int]()
        rows = []
        for arc in arcs:
            before = frames[arc.src]
            frames[arc.dst] = max(frames[arc.dst], before + len(arc.labels))
            voiced = [i for i, id in enumerate(arc.labels) if id != BLANK_LABEL and arc.word]
            start, end = (voiced[0], voiced[-1] + 1) if voiced else (0, len(arc.labels))
            code = self.languages.get(str(arc.labels[start]) if voiced else "", UNKNOWN_LANGUAGE)
            word = words.setdefault(arc.word, len(words))
            lang = langs.setdefault(code, len(langs)) if word else 0
            src, dst = nodes[arc.src], nodes.setdefault(arc.dst, len(nodes))
            rows.append((src, dst, word, lang, before + start, before + end))
        am, lm = -np.array([(a.acoustic_cost, a.graph_cost) for a in arcs], np.float32).T.copy()
        return Lattice(
            arcs=np.array(rows, dtype=WORD_ARC),
            scores={"am": am, "lm": lm},
            words=("<eps>", *list(words)[1:]),
            langs=tuple(langs) or (UNKNOWN_LANGUAGE,),
            num_frames=frames[_END],
            frame_shift=self.frame_shift,
            token_digest=self.token_digest,
            of_pieces=self.of_pieces,
            scales=Scales(1, 0),
        )

    def _word(self, label: str) -> str:
        if label in ("0", "<eps>"):
            return ""
        if not label.isdecimal():
            return label
        if int(label) not in self.symbols:
            table = "the words' table lacks it" if self.symbols else "no table was named (--words)"
            raise ValueError(f"word {label} is a number, but {table}")
        return self.symbols[int(label)]


def _on_paths(arcs: list[_Arc]) -> list[_Arc]:
    """Return the arcs between the start and an end, by destination in topological order."""
    into = defaultdict(list)
    for arc in arcs:
        if arc.graph_cost + arc.acoustic_cost < math.inf:
            into[arc.dst].append(arc)
    sources = {state: [arc.src for arc in own] for state, own in into.items()}
    try:
        order = list(TopologicalSorter(sources).static_order())
    except CycleError as error:
        raise ValueError(f"state {error.args[1][0]} is on a cycle") from error
    reached, leading = {arcs[0].src}, {_END}
    for state in order:
        if not reached.isdisjoint(sources.get(state, ())):
            reached.add(state)
    for state in reversed(order):
        if state in leading:
            leading.update(sources.get(state, ()))
    if _END not in reached:
        raise ValueError("no path reaches a final state, so it may have been cut short")
    return [arc for state in order if state in leading for arc in into[state] if arc.src in reached]
