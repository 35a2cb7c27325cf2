"""One worksheet of an xlsx file, read as the text that its cells hold."""

import warnings
from collections.abc import Collection, Iterator
from datetime import datetime, time
from itertools import chain, islice
from typing import IO, Any

import openpyxl

from treec.ir import DataError, did_you_mean, format_value
from treec.notices import notice
from treec.tables.header import SAMPLE_ROWS, Record, find_header
from treec.tables.options import ReadOptions
from treec.tables.source import CHUNK_ROWS, Chunk, Source, chunk_of_records, fold, listing


def open_worksheet(stream: IO[bytes], name: str, options: ReadOptions, needed: Collection[str]) -> Source:
    # openpyxl warns of styles and extensions that it drops, none of which hold values.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    try:
        sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise _damaged(name, error) from None
    decimal = options.decimal or "."
    sheet = _named(sheets, options.sheet, name) if options.sheet else _likeliest(sheets, needed, name)
    records = _records(sheet, name, decimal)
    if options.columns:
        return Source(name, list(options.columns), _chunks(records), "row", None, True, decimal)
    sample = list(islice(records, SAMPLE_ROWS))
    at = find_header(sample, needed, name, "row")
    chunks = _chunks(chain(sample[at + 1 :], records))
    return Source(name, sample[at].cells, chunks, "row", sample[at].line, True, decimal)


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


def _records(sheet: Any, name: str, decimal: str) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the table short.
    try:
        for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells = [_text(value, decimal) for value in values]
            if any(cells):
                yield Record(line, cells)
    except Exception as error:
        raise _damaged(name, error) from None


def _text(value: object, decimal: str) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return format_value(value).replace(".", decimal) if isinstance(value, float) else format_value(value)


def _chunks(records: Iterator[Record]) -> Iterator[Chunk]:
    while some := list(islice(records, CHUNK_ROWS // 4)):
        yield chunk_of_records([record.cells for record in some], [record.line for record in some])


def _damaged(name: str, error: Exception) -> DataError:
    return DataError(f"{name}: the workbook is damaged: {error}")
