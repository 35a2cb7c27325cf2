"""Catching the row of totals above or under a spreadsheet's data, which would pass for one more record."""

import re
from collections.abc import Iterator
from itertools import islice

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
PROBE_COLUMNS = 8
EDGE_ROWS = 100
FILLED_EDGE_ROWS = 4
"""Rows of bare delimiters may lie beyond the totals, and so may a note or two."""


def refuse_totals(chunks: Iterator[Chunk], source: Source) -> Iterator[Chunk]:
    """The same chunks. The first and the last are checked before they are given out."""
    held, is_first = next(chunks, None), True
    while held is not None:
        following = next(chunks, None)
        if is_first or following is None:
            _check_edges(held, source, top=is_first, bottom=following is None)
        yield held
        held, is_first = following, False


def _check_edges(chunk: Chunk, source: Source, top: bool, bottom: bool) -> None:
    columns = [chunk.column(at) for at, name in enumerate(source.header) if name.strip()]
    size = len(chunk.lines)
    first = _filled_rows(columns, range(min(EDGE_ROWS, size))) if top else {}
    last = _filled_rows(columns, range(size - 1, max(size - EDGE_ROWS, 0), -1)) if bottom else {}
    edges = first | last
    summaries = [row for row, cells in edges.items() if any(map(TOTAL_WORDS.fullmatch, cells))]
    sides = [(row, np.arange(row)) for row in sorted(last)] + [(row, np.arange(row + 1, size)) for row in first]
    for row, others in sides:
        # A row of averages beside the totals is no part of their sum.
        records = others[~np.isin(others, summaries)] if row in summaries else others
        if _is_totals(edges[row], columns, np.append(records, row), source):
            raise DataError(f"{source.place(chunk.lines[row])}: this is a row of totals, not a record; remove it")


def _filled_rows(columns: list[Cells], rows: range) -> dict[int, list[str]]:
    """The first few of these rows that hold something."""
    found = ((row, [column[row].as_py().strip() for column in columns]) for row in rows)
    return dict(islice(((row, cells) for row, cells in found if any(cells)), FILLED_EDGE_ROWS))


def _is_totals(cells: list[str], columns: list[Cells], rows: np.ndarray, source: Source) -> bool:
    """A label alone could be a rare category, and one sum could be chance. `cells` are in the last of `rows`."""
    labels = [
        (column, column[rows[-1]])
        for cell, column in zip(cells, columns, strict=True)
        if TOTAL_WORDS.fullmatch(cell) and pc.index(column.take(rows[:-1]), column[rows[-1]]).as_py() < 0
    ]
    if not labels and (all(cells) or len(rows) < 6):
        return False
    filled = [column for cell, column in zip(cells, columns, strict=True) if re.search("[0-9]", cell)]
    # With no label every number must be a sum, and a few show that a row of a wide table is not.
    if not labels and not all(map(_is_sum, _shares(filled[:PROBE_COLUMNS], rows, source))):
        return False
    shares = _shares(filled, rows, source)
    if any(pc.sum(pc.equal(column, label)).as_py() == 1 for column, label in labels):
        # Only one chunk of a large file is at hand, so its total is more than the sum.
        is_footer = bool(shares) and not all(cells) and rows[0] < rows[-1]
        return any(share > 1 - ROUNDING for share in shares) or is_footer
    return any(map(_is_sum, shares)) if labels else len(shares) > 1 and all(map(_is_sum, shares))


def _is_sum(share: float) -> bool:
    return abs(share - 1) < ROUNDING


def _shares(columns: list[Cells], rows: np.ndarray, source: Source) -> list[float]:
    """For each column that has a number in the last of these rows."""
    read = NumberReader(source.decimal, source.likely_decimal).read([column.take(rows) for column in columns])
    return [_share_of_sum(column.values) for column in read if np.isfinite(column.values[-1])]


def _share_of_sum(values: np.ndarray) -> float:
    """The last value over the sum of the others."""
    above = np.nan_to_num(values[:-1], posinf=0, neginf=0)
    with np.errstate(all="ignore"):
        return float(values[-1] / above.sum()) if np.count_nonzero(above) > 2 and above.sum() else 0.0
