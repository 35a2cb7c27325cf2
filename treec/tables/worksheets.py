"""One worksheet of an xlsx file, read as the text that its cells hold."""

import re
import warnings
from collections.abc import Collection, Iterator
from datetime import datetime, time
from functools import cached_property
from itertools import chain, islice
from typing import IO, Any
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import get_column_letter

from treec.ir import DataError, did_you_mean, format_value
from treec.notices import notice
from treec.tables.header import SAMPLE_ROWS, Record, find_header
from treec.tables.numbers import NumberReader
from treec.tables.options import ReadOptions
from treec.tables.source import CHUNK_ROWS, Chunk, Source, chunk_of_records, fold, listing

UNCALCULATED = "\0"
"""Stands for a formula whose value was never saved. No real cell holds it, as XML cannot."""
CODE_FORMAT = re.compile(r'(00+(?:(?:-|\\-|"-")0+)*)(?:;.*)?')


def open_worksheet(stream: IO[bytes], name: str, options: ReadOptions, needed: Collection[str]) -> Source:
    sheets = _sheets(stream, name, data_only=True)
    sheet = _named(sheets, options.sheet, name) if options.sheet else _likeliest(sheets, needed, name)
    decimal = options.decimal or _decimal_mark(sheet, name)
    records = _records(sheet, name, decimal, _Formulas(stream, name, sheets.index(sheet)))
    source = Source(name, list(options.columns), iter(()), "row", None, True, decimal)
    if not options.columns:
        sample = list(islice(records, SAMPLE_ROWS))
        at = find_header(sample, needed, name, "row")
        _refuse_uncalculated(sample[at], source)
        (source.header_line, source.header), records = sample[at], chain(sample[at + 1 :], records)
    source.chunks = _chunks(records, source)
    return source


def _sheets(stream: IO[bytes], name: str, data_only: bool) -> list[Any]:
    # openpyxl warns of styles and extensions that it drops, none of which hold values.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    try:
        sheets: list[Any] = openpyxl.load_workbook(stream, read_only=True, data_only=data_only).worksheets
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise _damaged(name, error) from None
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the table short.
    return sheets


class _Formulas:
    """Finds the formulas that a program wrote and no spreadsheet has calculated.

    openpyxl shows either values or formulas, so a second reading follows the first, as far as a cell is in doubt.
    """

    def __init__(self, stream: IO[bytes], name: str, sheet: int) -> None:
        self.stream, self.name, self.sheet = stream, name, sheet
        self.line, self.row = 0, tuple[Any, ...]()
        # XlsxWriter saves 0 for every formula, and asks for them all to be calculated on opening.
        archive = ZipFile(stream)
        settings = archive.read("xl/workbook.xml") if "xl/workbook.xml" in archive.namelist() else b""
        self.placeholders = (None, 0) if b'fullCalcOnLoad="1"' in settings else (None,)

    @cached_property
    def rows(self) -> Iterator[tuple[Any, ...]]:
        yield from _sheets(self.stream, self.name, data_only=False)[self.sheet].iter_rows()

    def is_uncalculated(self, cell: Any) -> bool:
        if cell.value not in self.placeholders or cell.data_type != "n" or cell is EMPTY_CELL:
            return False
        while self.line < cell.row:
            self.line, self.row = self.line + 1, next(self.rows)
        return bool(self.row[cell.column - 1].data_type == "f")


def _named(sheets: list[Any], wanted: str, name: str) -> Any:
    by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    by_name |= {fold(sheet.title): sheet for sheet in sheets}
    if fold(wanted) not in by_name:
        titles = [sheet.title for sheet in sheets]
        hint = did_you_mean(wanted, titles) or f"; the sheets are {listing(titles)}"
        raise DataError(f"{name}: there is no sheet {wanted!r}{hint}")
    return by_name[fold(wanted)]


def _likeliest(sheets: list[Any], needed: Collection[str], name: str) -> Any:
    """The first visible sheet among those with a row that has the most of the needed names."""
    wanted = set(map(fold, needed))
    scores = {}
    for sheet in sheets:
        if sheet.sheet_state == "visible" and (sample := list(islice(_records(sheet, name, "."), SAMPLE_ROWS))):
            rows = [set(map(fold, record.cells)) for record in sample]
            scores[sheet] = max((len(wanted & row), len(row) > 1) for row in rows)
    if not scores:
        raise DataError(f"{name}: the file is empty")
    best = max(scores, key=scores.__getitem__)
    if len(scores) > 1:
        notice(f"{name}: read the sheet {best.title!r}, one of {len(scores)}; --sheet chooses another")
    return best


def _decimal_mark(sheet: Any, name: str) -> str:
    """A point, unless numbers were typed as text with commas and no number shows a point."""
    rows = [record.cells for record in islice(_records(sheet, name, "."), SAMPLE_ROWS)]
    sample, reader = chunk_of_records(rows, range(len(rows))), NumberReader(None)
    reader.survey([sample.column(at) for at in range(max(map(len, rows), default=0))])
    return "," if reader.marks_seen == {","} else "."


def _records(sheet: Any, name: str, decimal: str, formulas: _Formulas | None = None) -> Iterator[Record]:
    try:
        for line, row in enumerate(sheet.iter_rows(), 1):
            cells = [
                UNCALCULATED if formulas and formulas.is_uncalculated(cell) else _text(cell, decimal) for cell in row
            ]
            if any(cells):
                yield Record(line, cells)
    except Exception as error:
        raise _damaged(name, error) from None


def _text(cell: Any, decimal: str) -> str:
    value = cell.value
    if type(value) in (int, float) and cell.has_style and (code := _as_code(value, cell.number_format)):
        return code
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return format_value(value).replace(".", decimal) if isinstance(value, float) else format_value(value)


def _as_code(number: float, number_format: str | None) -> str | None:
    """A whole number as a format such as `000` or `00000-0000` shows it, which is how a sheet keeps a code's zeros."""
    found = CODE_FORMAT.fullmatch(number_format or "")
    if not found or number < 0 or number % 1:
        return None
    first, *rest = re.sub(r'[\\"]', "", found[1]).split("-")
    head, groups = int(number), []
    for zeros in reversed(rest):
        head, group = divmod(head, 10 ** len(zeros))
        groups.append(str(group).zfill(len(zeros)))
    return "-".join([str(head).zfill(len(first)), *reversed(groups)])


def _with_blank_rows(records: Iterator[Record], above: int | None) -> Iterator[Record]:
    """A sheet has no empty line to tell from a row of empty cells. Keeping all keeps each answer beside its row."""
    for record in records:
        yield from (Record(line, []) for line in range((above or record.line) + 1, record.line))
        yield record
        above = record.line


def _chunks(records: Iterator[Record], source: Source) -> Iterator[Chunk]:
    if not source.skips_blank_rows:
        records = _with_blank_rows(records, source.header_line)
    while some := list(islice(records, CHUNK_ROWS // 4)):
        for record in some:
            _refuse_uncalculated(record, source)
        yield chunk_of_records([record.cells for record in some], [record.line for record in some])


def _refuse_uncalculated(record: Record, source: Source) -> None:
    for at, cell in enumerate(record.cells) if UNCALCULATED in record.cells else ():
        if cell == UNCALCULATED and (source.in_use is None or at in source.in_use):
            raise DataError(
                f"{source.place(record.line)}: the formula in {get_column_letter(at + 1)}{record.line} has no saved "
                "value; open the workbook in a spreadsheet program, and save it again"
            )


def _damaged(name: str, error: Exception) -> DataError:
    return DataError(f"{name}: the workbook is damaged: {error}")
