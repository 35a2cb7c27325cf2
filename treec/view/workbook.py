"""Writing an xlsx file in which text is never a formula, with the same bytes each time."""

import io
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from openpyxl import Workbook
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

Rows = Sequence[Sequence[str | float | None]]

MAX_COLUMN_LETTERS = 90
NO_DATE = datetime(1980, 1, 1)


def workbook(sheets: Mapping[str, Rows]) -> bytes:
    """Each sheet's first row is its header. Text must be printable."""
    book = Workbook()
    book.remove(book.worksheets[0])
    book.properties.creator, book.properties.created, book.properties.modified = "treec", NO_DATE, NO_DATE
    for name, rows in sheets.items():
        _fill(book.create_sheet(name), rows)
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, ZipFile(dated, "w")).save()
    with ZipFile(dated) as source, ZipFile(undated, "w") as archive:
        for name in source.namelist():
            archive.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return undated.getvalue()


def _fill(sheet: Worksheet, rows: Rows) -> None:
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            if isinstance(value, str):
                # Excel reads `_x0041_` as "A".
                cell = sheet.cell(number, column, re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", value))
                cell.data_type, cell.number_format = "s", "@"
            else:
                sheet.cell(number, column, value)
    for cell in sheet[1]:
        cell.font = Font(bold=True)
    for column, values in enumerate(zip(*rows, strict=True), 1):
        letters = max(len(value) for value in values if isinstance(value, str))
        sheet.column_dimensions[get_column_letter(column)].width = min(letters + 3, MAX_COLUMN_LETTERS)
    sheet.freeze_panes = "A2"
