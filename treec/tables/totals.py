"""Catching the row of totals under a spreadsheet's data, which would pass for one more record."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from treec.ir import DataError
from treec.tables.numbers import NumberReader
from treec.tables.source import Cells, Chunk, Source

TOTAL_WORDS = re.compile(
    r"((grand|sub|overall)[ -]?)?(totals?|totale|totaal|totalt|sum|summe|suma|somme|gesamt|gesamtergebnis|razem|итого"
    r"|всего|合计|总计|合計|総計|합계|average|mean)( général| general| \(.*\))?:?",
    re.IGNORECASE,
)
ROUNDING = 1e-4
LAST_ROWS = 100
LAST_FILLED_ROWS = 4
"""Rows of bare delimiters may follow the totals, and so may a note or two."""


def refuse_totals(chunks: Iterator[Chunk], source: Source) -> Iterator[Chunk]:
    """The same chunks. The last is checked before it is given out."""
    held = next(chunks, None)
    for chunk in chunks:
        assert held is not None
        yield held
        held = chunk
    if held is not None:
        _check_last_rows(held, source)
        yield held


def _check_last_rows(chunk: Chunk, source: Source) -> None:
    columns = [chunk.column(at) for at, name in enumerate(source.header) if name.strip()]
    start = max(len(chunk.lines) - LAST_ROWS, 1)
    tail = enumerate(zip(*(column[start:].to_pylist() for column in columns), strict=True), start)
    for row, cells in [(row, cells) for row, cells in tail if any(cells)][-LAST_FILLED_ROWS:]:
        if _is_totals([cell.strip() for cell in cells], [column[: row + 1] for column in columns], source):
            raise DataError(f"{source.place(chunk.lines[row])}: this is a row of totals, not a record; remove it")


def _is_totals(cells: list[str], columns: list[Cells], source: Source) -> bool:
    """A label alone could be a rare category, and one sum could be chance. `cells` are the last of `columns`."""
    labelled = any(
        TOTAL_WORDS.fullmatch(cell) and pc.index(column, column[-1]).as_py() == len(column) - 1
        for cell, column in zip(cells, columns, strict=True)
    )
    if not labelled and (all(cells) or len(columns[0]) < 6):
        return False
    filled = [column for cell, column in zip(cells, columns, strict=True) if re.search("[0-9]", cell)]
    read = NumberReader(source.decimal, source.likely_decimal).read(filled)
    numbers = [column.values for column in read if np.isfinite(column.values[-1])]
    shares = [_share_of_sum(values) for values in numbers]
    if labelled:  # Only the last chunk of a large file is at hand, so its total is more than the sum.
        return any(share > 1 - ROUNDING for share in shares) or (bool(numbers) and not all(cells))
    return len(shares) > 1 and all(abs(share - 1) < ROUNDING for share in shares)


def _share_of_sum(values: np.ndarray) -> float:
    """The last value over the sum of the others."""
    above = np.nan_to_num(values[:-1], posinf=0, neginf=0)
    with np.errstate(all="ignore"):
        return float(values[-1] / above.sum()) if np.count_nonzero(above) > 2 and above.sum() else 0.0
