"""The file formats of references and hypotheses. docs/scoring.md describes them."""

import csv
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from csasr.errors import CsasrError
from csasr.files import read_lines

_NUMBER = r"-?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?"
_CTM_LINE = re.compile(rf"\S+\s+\S{{1,5}}\s+({_NUMBER}\s+{_NUMBER})\s+\S+(\s+\S+){{0,3}}\s*")
_JSON_START = re.compile(r'\s*(\{\s*["\']|\{\s*$|\[\s*(\{|$))')
_HOTWORD_COLUMN = re.compile(r'\t\[(?:"|\]\s*(?:\t|$))')
_ID_COLUMNS = ("id", "utt_id", "utterance_id")
# A spreadsheet may have a title above its header.
_TOP_LINES = 10


@dataclass(slots=True)
class Record:
    """One utterance as its file has it. `languages` and `times` go with the raw `pieces`."""

    line: int
    text: str
    id: str | None = None
    audio: str | None = None
    channel: str | None = None
    speaker: str | None = None
    pieces: Sequence[str] = ()
    languages: Sequence[str] | None = None
    times: Sequence[tuple[float, float]] | None = None
    hotwords: Sequence[str] | None = None


def read_records(path: Path) -> list[Record]:
    """Return a file's utterances. Its first lines tell which format it has."""
    lines = read_lines(path)
    numbered = [
        (number, line)
        for number, line in enumerate(lines, 1)
        if line.strip() and not line.startswith((";;", "# "))
    ]
    if not numbered:
        return []
    top = numbered[:_TOP_LINES]
    if any(_JSON_START.match(line) for _, line in top):
        return _parse_each(path, numbered, _json_record)
    for (number, line), delimiter in product(top, "\t,;"):
        header = [name.strip(' "').lower() for name in line.split(delimiter)]
        if "text" in header and not {"audio", *_ID_COLUMNS}.isdisjoint(header):
            return _table_records(path, lines, number, header, delimiter)
    if path.suffix.lower() == ".ctm" or _looks_like_ctm([line for _, line in numbered[:100]]):
        return _join_ctm_words(_parse_each(path, numbered, _ctm_word))
    return _parse_each(path, numbered, _kaldi_record)


def _parse_each(
    path: Path, lines: Sequence[tuple[int, Any]], parse: Callable[[int, Any], Record]
) -> list[Record]:
    records = []
    for number, line in lines:
        try:
            records.append(parse(number, line))
        except ValueError as error:
            raise CsasrError(f"{path}:{number}: {error}") from error
    return records


def _kaldi_record(number: int, line: str) -> Record:
    """`id words...`, and after a tab perhaps this utterance's hotwords as a JSON list."""
    hotwords = None
    if column := _HOTWORD_COLUMN.search(line):
        hotwords = _phrases(_json(line[column.start() + 1 :].partition("\t")[0]))
        line = line[: column.start()]
    id, *text = line.split(maxsplit=1)
    return Record(number, "".join(text), id, hotwords=hotwords)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError("not valid JSON. Keep each utterance whole on one line.") from error


def _phrases(value: Any) -> list[str]:
    if not (isinstance(value, list) and all(isinstance(phrase, str) for phrase in value)):
        raise ValueError('hotwords must be a list of strings, such as ["credit card"].')
    return value


def _json_record(number: int, line: str) -> Record:
    fields = _json(line)
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object. Put one object on each line, with no list around it.")
    return _record(number, fields)


def _record(number: int, fields: dict[str, Any]) -> Record:
    def name(key: str) -> str | None:
        value = fields.get(key)
        return None if value is None else str(value).strip() or None

    id = next(filter(None, map(name, _ID_COLUMNS)), None)
    record = Record(number, "", id, name("audio"), name("channel"), name("speaker"))
    if not (record.id or record.audio):
        raise ValueError("no 'id' and no 'audio'. Give the utterance one of them.")
    words, text = fields.get("words"), fields.get("text")
    if words:
        _add_words(record, words)
    if not (isinstance(text, str) or (text is None and words is not None)):
        raise ValueError("'text' is missing or is no string. Give \"\" where nothing is said.")
    record.text = " ".join(record.pieces) if text is None else text
    if fields.get("hotwords") is not None:
        record.hotwords = _phrases(fields["hotwords"])
    return record


def _add_words(record: Record, words: Any) -> None:
    """Languages and times each count only if every word has them."""
    try:
        record.pieces = [word["word"].strip() for word in words]
        languages = [word.get("lang") for word in words]
        if all(languages):
            record.languages = list(map(str.strip, languages))
        times = [(word.get("start"), word.get("end")) for word in words]
        if not any(None in span for span in times):
            record.times = [(float(start), float(end)) for start, end in times]
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        example = '[{"word": "loan", "lang": "en", "start": 0.5, "end": 0.9}]'
        raise ValueError(f"'words' must be a list such as {example}.") from error
    if not all(-math.inf < start <= end < math.inf for start, end in record.times or ()):
        raise ValueError("a word ends before it starts. Give 'start' and 'end' in seconds.")


def _table_records(
    path: Path, lines: Sequence[str], header_line: int, header: list[str], delimiter: str
) -> list[Record]:
    def parse(number: int, cells: list[str]) -> Record:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise ValueError(f"more cells than columns. Quote a text that holds {delimiter!r}.")
        row = dict(zip(header, cells, strict=False))
        return _record(number, {"text": "", **row, "words": None, "hotwords": None})

    quote = None if delimiter == "\t" else '"'
    body = (f"{line}\n" for line in lines[header_line:])
    reader = csv.reader(body, delimiter=delimiter, quotechar=quote, strict=True)
    try:
        rows = [(header_line + reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        line = header_line + reader.line_num
        raise CsasrError(f"{path}:{line}: {error}. Check the row's quotation marks.") from error
    return _parse_each(path, rows, parse)


def _looks_like_ctm(lines: Sequence[str]) -> bool:
    """A decimal point tells times from a Kaldi text of digits."""
    times = [match[1] for match in map(_CTM_LINE.fullmatch, map(str.strip, lines)) if match]
    return 2 * len(times) > len(lines) and any("." in pair or "," in pair for pair in times)


def _ctm_word(number: int, line: str) -> Record:
    try:
        recording, channel, start, duration, word = line.split()[:5]
        times = float(start), float(start) + float(duration)
    except ValueError as error:
        raise ValueError("not a CTM line, such as 'call1 A 0.50 0.32 loan'.") from error
    if not -math.inf < times[0] <= times[1] < math.inf:
        raise ValueError("the duration is negative or a time is not finite. Give both in seconds.")
    return Record(number, word, None, recording, channel, times=(times,))


def _join_ctm_words(words: Sequence[Record]) -> list[Record]:
    channels = defaultdict(list)
    for word in words:
        channels[word.audio, word.channel].append(word)
    records = []
    for (recording, channel), group in channels.items():
        timed = [(span, word.text) for word in group for span in word.times or ()]
        times, pieces = zip(*sorted(timed, key=lambda pair: pair[0][0]), strict=True)
        text, line = " ".join(pieces), group[0].line
        records.append(
            Record(line, text, None, recording, channel, None, list(pieces), None, times)
        )
    return records
