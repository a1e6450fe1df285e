"""The rows of an XLSX workbook, as the text that was typed into their cells."""

import datetime
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from csasr.data.formats.delimited import HEADER_LINES, Cells
from csasr.errors import CsasrError

_MAX_UNPACKED_BYTES = 1 << 30
_MAX_ROWS, _MAX_COLUMNS = 1 << 20, 256  # The first is Excel's own limit.


def read_sheets(
    path: Path, is_header: Callable[[list[str]], bool], wanted: str, only: str | None = None
) -> Iterator[tuple[str, str, Cells]]:
    """Yield each row's sheet, place and cells, from the visible sheets that have a header."""
    try:
        yield from _read(path, is_header, wanted, only)
    except (CsasrError, OSError):
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part makes it raise.
        raise CsasrError(
            f"{path}: not a workbook that can be read ({error!r:.80}). "
            "Save it again as XLSX or CSV, without a password."
        ) from error


def _read(
    path: Path, is_header: Callable[[list[str]], bool], wanted: str, only: str | None
) -> Iterator[tuple[str, str, Cells]]:
    import openpyxl  # Slow to import. With defusedxml installed, it expands no entities.

    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise CsasrError(f"{path}: holds over 1 GB. Save it as CSV.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles that it would not save.
        book = openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        if only and only not in book.sheetnames:
            raise CsasrError(f"{path} has no sheet '{only}', only: {', '.join(book.sheetnames)}.")
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        header: list[str] = []
        fullest: list[str] = []
        for sheet in [book[only]] if only else visible:
            rows = _rows(sheet)
            for _, cells in islice(rows, HEADER_LINES):
                if is_header(cells):
                    header = cells
                    break
                fullest = max(fullest, list(filter(None, cells)), key=len)
            else:
                continue
            for number, cells in rows:
                if any(cells) and cells != header:
                    pairs = list(zip(header, cells + [""] * len(header), strict=False))
                    yield sheet.title, f"{path}, {sheet.title}, row {number}", pairs
    if not header:
        raise CsasrError(f"{path}: no header names {wanted}. Its fullest row is {fullest!r:.200}.")


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs write wrong ones, which would cut the table short.
    for number, row in enumerate(islice(sheet.iter_rows(), _MAX_ROWS), 1):
        yield number, [_typed(cell) for cell in row[:_MAX_COLUMNS]]


def _typed(cell: Any) -> str:
    """Excel takes a typed `1:23` for an hour and 23 minutes, and shows it without seconds."""
    from openpyxl.utils.datetime import to_excel
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, datetime.time | datetime.timedelta | datetime.datetime):
        minutes, milliseconds = divmod(round(to_excel(value) * 86_400_000), 60_000)
        shown = f"{minutes // 60}:{minutes % 60:02d}"
        has_seconds = milliseconds or "s" in cell.number_format.lower()
        return f"{shown}:{milliseconds / 1000:06.3f}" if has_seconds else shown
    if cell.data_type == "e":
        return "[unintelligible]"  # Such as #NAME?, from text that began with a dash.
    return "" if value is None else unescape(str(value)).strip()
