import gzip
import json
import zipfile
from datetime import time, timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.data.source_files import source_files
from csasr.data.sources import read_source
from csasr.errors import CsasrError

LAYOUT = [
    "audio_dir: recordings",
    "columns: {call: Call No., channel: Party, speaker: Name, start: From, end: To, text: कहा}",
    "channels: {Agent: 0, Customer: 1}",
]
HEADER = ["Call No.", "Party", "Name", "From", "To", "कहा"]


def workbook(path, **sheets):
    """A cell that is a tuple has a value and a number format."""
    book = openpyxl.Workbook()
    book.active.append(["How to fill in this workbook"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells, 1):
                value, shown = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.cell(row, column, value).number_format = shown
    book.save(path)
    return path


def rows(listing):
    return [(e.recording, e.channel, e.speaker, e.start, e.end, e.text) for e in listing.entries]


def test_a_vendors_workbook_and_its_csv_export_are_read_through_a_layout(tmp_path, write):
    audio = [write("recordings/1001.wav"), write("recordings/june/1002.mp3")]
    write("recordings/1001.txt")
    table = [
        ["Batch 7"],
        [],
        HEADER,
        [1001, "Agent", "Asha", "0:01.5", "0:04", "नमस्ते sir"],
        [None, "customer", None, "0:04", "1:02", "हाँ जी"],
        ["1002.wav", "Agent", "Ravi", 2, 3.5, 500],
    ]
    workbook(tmp_path / "batch.xlsx", Calls=table)
    write("batch.csv", *(";".join(str(cell or "") for cell in row) for row in table))
    write("~$batch.xlsx", "Excel's lock")
    for pattern, name in ("*.xlsx", "batch.xlsx"), ("batch.csv", "batch.csv"):
        layout = write("vendor.yaml", f"tables: '{pattern}'", "fill_down: true", *LAYOUT)
        assert rows(read_source(layout)) == [
            ("1001.wav", 0, "Asha", 1.5, 4, "नमस्ते sir"),
            ("1001.wav", 1, None, 4, 62, "हाँ जी"),
            ("june/1002.mp3", 0, "Ravi", 2, 3.5, "500"),
        ]
        assert set(source_files(layout)) >= set(map(str, [layout, tmp_path / name, *audio]))


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ((time(1, 23), "h:mm"), 83),  # What Excel makes of a typed 1:23,
        ((timedelta(hours=25, minutes=30), "[h]:mm:ss"), 1530),  # of 25:30,
        ((time(0, 1, 23, 500_000), "mm:ss.0"), 83.5),  # of 1:23.5,
        ((time(1, 23), "h:mm:ss"), 4980),  # and of 1:23:00.
        (83.5, 83.5),
        ("01:23", 83),
        ("1,062.5", 1062.5),
        ("1.062,5", 1062.5),
    ],
)
def test_times_are_what_was_typed(tmp_path, cell, seconds):
    table = [["audio", "text", "Start (mm:ss)"], ["a.wav", "ok", cell]]
    assert read_source(workbook(tmp_path / "t.xlsx", Calls=table)).entries[0].start == seconds


@pytest.mark.parametrize(("named_by", "call"), [("sheet", "b.wav"), ("file", "a.wav")])
def test_a_call_may_have_a_sheet_or_a_file_of_its_own(tmp_path, write, named_by, call):
    write("a.wav"), write("b.wav")
    workbook(tmp_path / "a.xlsx", b=[["start", "end", "text"], [1500, 2750, "ok"]])
    layout = write("v.yml", "tables: a.xlsx", f"call_from: {named_by}", "time_unit: ms")
    assert rows(read_source(layout)) == [(call, None, None, 1.5, 2.75, "ok")]


def test_calls_are_found_without_a_layout_and_doubtful_ones_reported(write):
    for name in "x/1.wav", "x/2.wav", "y/2.wav":
        write(name)
    listing = read_source(write("t.csv", "Call ID,text", "1,a", "2,b", "y/2,c", "3,d"))
    assert [entry.recording for entry in listing.entries] == ["x/1.wav", "y/2.wav", "3"]
    assert "t.csv:3: '2' may be x/2.wav or y/2.wav" in listing.problems[0].detail


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["columns: {}"], "names no table"),
        (["tables: b*.xlsx"], "nothing matches"),
        (["tables: t.xlsx", "colums: {}"], "Did you mean 'columns'"),
        (["tables: t.xlsx", "sheet: Data"], "no sheet 'Data', only: Sheet, Calls"),
        (["tables: t.xlsx", "audio_dir: gone"], "is not a folder"),
        (["tables: t.xlsx", "columns: {text: Words}"], "no header names the columns 'Words'"),
        (["tables: t.xlsx", "columns: {call: Call No., text: कहा}"], "unknown column 'From'"),
        (["tables: v.yaml"], "no header names"),
        (["tables: !!python/object/apply:os.getcwd []"], "not valid YAML"),
    ],
)
def test_a_wrong_layout_is_refused(tmp_path, write, lines, message):
    workbook(tmp_path / "t.xlsx", Calls=[HEADER, [1, "Agent", "", 0, 1, "ok"]])
    with pytest.raises(CsasrError, match=message):
        read_source(write("v.yaml", *lines))


def test_a_workbook_expands_no_entities(tmp_path):
    plain = workbook(tmp_path / "plain.xlsx", Calls=[["audio", "text"], ["a.wav", "WORD"]])
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new:
        for name in old.namelist():
            if b"WORD" in (part := old.read(name)):
                part = b'<!DOCTYPE x [<!ENTITY a "b">]>' + part.replace(b"WORD", b"&a;")
            new.writestr(name, part)
    with pytest.raises(CsasrError, match="not a workbook that can be read"):
        read_source(tmp_path / "t.xlsx")


CUT = {
    "id": "a",
    "supervisions": [{"id": "a", "start": 0, "duration": 1.5, "channel": 0, "text": "हाँ"}],
    "recording": {"id": "a", "sources": [{"type": "file", "channels": [0], "source": "a.wav"}]},
}
ROW = {"audio": "a.wav", "text": "ok", "start": 1, "words": [{"word": "ok", "end": 1}]}
SAMPLES = {
    "t.csv": 'audio,text,start,end,channel\na.wav,"हाँ, ok",0:01,2.5,A\n',
    "t.jsonl": json.dumps(ROW),
    "cuts.jsonl.gz": json.dumps(CUT),
    "segments": "u r 0.5 -1 0\n",
    "t.xlsx": "",
}
PIECES = [b"", b'"', b"\n", b",", b"\0", b"\xff", b"1e999", b"9" * 5000, b"[" * 5000, b"\\ud800"]
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), st.sampled_from(PIECES)), max_size=3)


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=EDITS)
def test_a_damaged_manifest_is_read_or_refused(tmp_path, write, name, edits):
    path = write(name, SAMPLES[name])
    write("wav.scp", "r a.wav"), write("text", "u ok")
    if name == "t.xlsx":
        workbook(path, Calls=[["audio", "text"], ["a.wav", "ok"]])
    data = path.read_bytes()
    for place, length, piece in edits:
        at = int(place * len(data))
        data = data[:at] + piece + data[at + length :]
    path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    try:
        listing = read_source(tmp_path if name == "segments" else path)
    except CsasrError as error:
        assert str(tmp_path) in str(error)
    else:
        assert all((entry.id + entry.text).encode() for entry in listing.entries)
        assert len(listing.entries) == 1 or edits
