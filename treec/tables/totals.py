"""Catching the row of totals under a spreadsheet's data, which would pass for one more record."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from treec.ir import DataError
from treec.tables.numbers import NumberReader
from treec.tables.source import Chunk, Source

TOTAL_WORDS = re.compile(
    r"((grand|sub|overall)[ -]?)?(totals?|totale|totaal|totalt|sum|summe|suma|somme|gesamt|gesamtergebnis|razem|итого"
    r"|всего|合计|总计|合計|総計|합계|average|mean)( général| general| \(.*\))?:?",
    re.IGNORECASE,
)
EMPTY_ROWS_SKIPPED = 100
"""How many rows of bare delimiters may follow the totals."""


def refuse_totals(chunks: Iterator[Chunk], source: Source) -> Iterator[Chunk]:
    """The same chunks. The last is checked before it is given out."""
    held = next(chunks, None)
    for chunk in chunks:
        assert held is not None
        yield held
        held = chunk
    if held is not None:
        _check_last_row(held, source)
        yield held


def _check_last_row(chunk: Chunk, source: Source) -> None:
    columns = [chunk.column(at) for at, name in enumerate(source.header) if name.strip()]
    for row in range(len(chunk.lines))[: -EMPTY_ROWS_SKIPPED - 1 : -1]:
        cells = [column[row].as_py().strip() for column in columns]
        if any(cells):
            break
    else:
        return
    labelled = any(
        TOTAL_WORDS.fullmatch(cell) and pc.index(column, column[row]).as_py() == row
        for cell, column in zip(cells, columns, strict=True)
    )
    if row < 2 or (not labelled and all(cells)):
        return
    reader = NumberReader(source.decimal, source.likely_decimal)
    filled = [column[: row + 1] for cell, column in zip(cells, columns, strict=True) if re.search("[0-9]", cell)]
    numbers = [read.values for read in reader.read(filled) if not np.isnan(read.values[-1])]
    sums = sum(map(_ends_with_its_sum, numbers))
    # "Total" alone could be a rare category, and one sum could be chance.
    if (labelled and (sums or (numbers and not all(cells)))) or (row > 4 and sums == len(numbers) > 1):
        raise DataError(f"{source.place(chunk.lines[row])}: this is a row of totals, not a record; remove it")


def _ends_with_its_sum(values: np.ndarray) -> bool:
    above = np.nan_to_num(values[:-1], posinf=0, neginf=0)
    return np.count_nonzero(above) > 1 and bool(np.isclose(values[-1], above.sum(), rtol=1e-4, atol=0))
