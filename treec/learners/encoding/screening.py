"""Which columns are no use as features: those that only identify a row, and dates."""

import re
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from treec.ir.features import MISSING_NUMBER_TEXTS
from treec.learners.encoding.columns import PLAIN_NUMBER, Column
from treec.learners.options import Options
from treec.notices import notice

ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|guid)|id[ _.-].*|index|idx|rownames|unnamed: \d+)"
    r"|(?i:(row|record|serial)[ _.-]?(id|no|num|number)?)|.*[a-z](Id|ID)"
)
MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    r"|dec(ember)?)\.?"
)
DAY, WEEKDAY, GAP = r"\d\d?(st|nd|rd|th)?", r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?", "[-/., ]{0,2}"
DATE_FORMS = (
    r"\d{4}(?P<a>[-/.])\d\d?(?P=a)\d\d?",
    r"\d\d?(?P<b>[-/.])(\d\d?|[a-z]{3})(?P=b)\d{4}",
    r"\d\d?/\d\d?/\d\d",
    rf"{WEEKDAY}{DAY}( of)?{GAP}{MONTH}{GAP}(\d\d){{1,2}}",
    rf"{WEEKDAY}{MONTH}{GAP}({DAY}[-/., ]+(\d\d){{1,2}}|\d{{4}}|{DAY} [\d:]+ ([a-z]+ )?\d{{4}})",
    rf"\d{{4}}{GAP}{MONTH}{GAP}{DAY}",
)
DATE = re.compile(rf"({'|'.join(DATE_FORMS)})(([T ]|[,:](?= ?\d)).*)?", re.IGNORECASE)
"""With a year, since a month's or a day's name alone is a useful category. A time may follow."""
HOLDS_DATES, IDENTIFIES = "it holds dates or times", "it only identifies a row"
COUNTS_ROWS = "it only counts the rows; to use it, list it in features"
ENOUGH_ROWS = 10
"""With fewer, a column of real categories may happen not to repeat."""


def holds_dates(cells: "pd.Series[Any]") -> bool:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.dtype.categories.to_series()
    if cells.dtype.kind in "mM":
        return True
    first = [] if cells.dtype.kind in "fiub" else (cells[:100].dropna().tolist() or cells.dropna()[:1].tolist())
    return bool(first) and all(isinstance(cell, date | time | timedelta | pd.Period) for cell in first)


def reason_to_leave_out(column: Column, rows: int) -> str | None:
    """`rows` is the number with a value."""
    if column.feature.kind == "category" and all(map(DATE.fullmatch, column.levels)):
        return HOLDS_DATES
    return IDENTIFIES if column.size - 1 >= 0.9 * rows and _looks_like_an_id(column, rows) else None


def _looks_like_an_id(column: Column, rows: int) -> bool:
    named = bool(ID_NAME.fullmatch(column.name))
    if column.levels or not column.scale:
        return column.feature.kind == "category" and (named or rows >= ENOUGH_ROWS)
    return named and bool(np.all(column.scale() == np.floor(column.scale())))


def screens_counters(options: Options, rows: int, candidates: int) -> bool:
    """A column that counts the rows from 0 or 1 may be a real input, so only the default tree takes it for an ID."""
    return options.prune == "cv" and rows >= 3 * ENOUGH_ROWS and candidates > 1


def counts_rows(cells: "pd.Series[Any]") -> bool:
    if cells.dtype.kind not in "fiu":
        return False
    first, last = cells.iloc[[0, -1]].to_numpy(np.float64, na_value=np.nan).tolist()
    if first not in (0, 1) or last - first != len(cells) - 1:
        return False
    return np.array_equal(cells.to_numpy(np.float64, na_value=np.nan), np.arange(first, last + 1))


def report_left_out(name: str, reason: str) -> None:
    notice(f"{name!r} is left out, since {reason}")


def report_numbers_as_text(column: Column) -> None:
    """Such a column comes from a reader that did not know the table's mark for missing."""
    if column.feature.kind == "category":
        marks = [level for level in column.levels if level.lower() in MISSING_NUMBER_TEXTS]
        if 0 < len(marks) < len(column.levels) and all(
            level in marks or PLAIN_NUMBER.fullmatch(level) for level in column.levels
        ):
            notice(f"{column.name!r} holds numbers and {marks[0]!r} as text, so it is read as categories")
