"""Which columns are no use as features: those that only identify a row, and dates."""

import re
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from treec.learners.arrays import Array
from treec.learners.columns import Column

ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|guid)|id[ _.-].*|index|idx|rownames|unnamed: \d+)"
    r"|(?i:(row|record|serial)[ _.-]?(id|no|num|number)?)|.*[a-z](Id|ID)"
)
DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])(\d\d?|[A-Za-z]{3})\3\d{4}|\d\d?/\d\d?/\d\d)([T ].*)?")
ENOUGH_ROWS = 10
"""With fewer, a column of real categories may happen not to repeat."""


def holds_dates(cells: "pd.Series[Any]") -> bool:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.dtype.categories.to_series()
    if cells.dtype.kind in "mM":
        return True
    first = [] if cells.dtype.kind in "fiub" else (cells[:100].dropna().tolist() or cells.dropna()[:1].tolist())
    return bool(first) and all(isinstance(cell, date | time | timedelta | pd.Period) for cell in first)


def reason_to_leave_out(column: Column, rows: int, codes: Array | None = None) -> str | None:
    """`rows` is the number with a value. With `codes`, a column that counts the rows is found whatever its name."""
    distinct, named = column.size - 1, ID_NAME.fullmatch(column.name)
    if column.feature.kind == "category":
        if all(map(DATE.fullmatch, column.levels)):
            return "it holds dates"
        identifies = distinct >= 0.9 * rows and (named or rows >= ENOUGH_ROWS)
    elif column.scale and not column.levels and distinct >= 0.9 * rows > 0:
        counts_rows = codes is not None and rows >= 3 * ENOUGH_ROWS and bool(np.all(codes[1:] > codes[:-1]))
        steps = np.diff(column.scale()) if named or counts_rows else None
        identifies = steps is not None and (
            bool(np.all(steps == np.floor(steps)))
            if named
            else bool(np.all(steps == 1)) and column.scale()[0] in (0, 1)
        )
    else:
        identifies = False
    return "it only identifies a row" if identifies else None
