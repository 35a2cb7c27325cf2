"""Finding the header among the first rows of a text file or a worksheet, and catching it further down."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treec.ir import DataError
from treec.ir.phrases import counted
from treec.notices import notice
from treec.tables.source import Chunk, Source, fold

SAMPLE_ROWS = 100
"""How many of the first rows decide the layout."""
AROUND_NAMES = '\ufeff \t"'
NUMBER_LIKE = re.compile(r"\s*[+-]?[.,]?[0-9][0-9.,]*\s*")


class Record(NamedTuple):
    line: int
    cells: list[str]


def find_header(sample: Sequence[Record], needed: Collection[str], name: str, unit: str) -> int:
    """The header's index: the first row as wide as the table, unless a row beside it has more of the needed names."""
    rows = [record.cells for record in sample]
    width = usual_width(map(used_width, rows))
    if not width:
        raise DataError(f"{name}: the file is empty")
    first = next((at for at, row in enumerate(rows) if _spans(row, width)), 0)
    candidates = [first, *range(first)]
    if first + 1 < len(rows) and len({*rows[first][1:]} - {""}) < width - 1:  # It may name groups of columns.
        candidates.append(first + 1)
    wanted = set(map(fold, needed))
    matches = {at: len(wanted.intersection(map(fold, rows[at]))) for at in candidates}
    best = max(candidates, key=matches.__getitem__)
    if not matches[best] and _looks_like_data(rows[best], rows[best + 1 :]):
        raise DataError(
            f"{name}, {unit} {sample[best].line}: this looks like data, not a header; "
            "if the file has no header, name its columns with --columns"
        )
    if above := sum(map(any, rows[:best])):
        notice(f"{name}: the header is {unit} {sample[best].line}; skipped {counted(above, unit)} above it")
    return best


def refuse_repeated_header(chunks: Iterator[Chunk], source: Source) -> Iterator[Chunk]:
    """The same chunks, unless a row is the header of another file, whose columns may come in another order."""
    names = {at: name for at, name in enumerate(source.header) if name.strip()}
    if all(map(NUMBER_LIKE.fullmatch, names.values())):  # A record can be 0, 1, 2.
        yield from chunks
        return
    forms = (form for name in names.values() for form in (name, name.strip(), name.lower(), name.upper(), name.title()))
    spellings = pa.array(list(forms))
    for chunk in chunks:
        # The last column, since the first may begin with the other file's BOM.
        if (
            pc.any(pc.is_in(chunk.column(max(names)), spellings)).as_py()
            and (row := _header_row(chunk, names)) is not None
        ):
            raise DataError(
                f"{source.place(chunk.lines[row])}: this repeats the header, as where two files were joined; "
                "remove it, and check that the columns below it are in the same order"
            )
        yield chunk


def _header_row(chunk: Chunk, names: dict[int, str]) -> int | None:
    wanted = sorted(name.strip(AROUND_NAMES).lower() for name in names.values())
    columns = [pc.utf8_lower(pc.utf8_trim(chunk.column(at), AROUND_NAMES)) for at in names]
    is_name = np.array([pc.is_in(cells, pa.array(wanted)).to_numpy(zero_copy_only=False) for cells in columns])
    rows = np.flatnonzero(is_name.all(axis=0)).tolist()
    if len(rows) < is_name.sum(axis=1).min():  # Every column has such words in other rows, so they are its categories.
        return None
    headers = [row for row in rows[:SAMPLE_ROWS] if sorted(cells[row].as_py() for cells in columns) == wanted]
    return headers[0] if headers and headers == rows[:SAMPLE_ROWS] else None


def used_width(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds something."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def usual_width(widths: Iterable[int]) -> int:
    """The width of the rows that hold most of the cells. Titles and notes are narrow, and a ragged row is alone."""
    counts = Counter(filter(None, widths))
    return max(counts, key=lambda width: (counts[width] > 1, counts[width] * width), default=0)


def _spans(row: list[str], width: int) -> bool:
    return used_width(row) >= width and 2 * sum(bool(cell.strip()) for cell in row) >= width


def _looks_like_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether the row has numbers, and has them wherever the next row does. pandas names columns 0, 1, 2."""
    numbers = [cell for cell in row if NUMBER_LIKE.fullmatch(cell)]
    if not numbers or not below or numbers == [str(at) for at in range(max(len(numbers), 2))]:
        return False
    pairs = zip(row, below[0], strict=False)
    return all(NUMBER_LIKE.fullmatch(cell) for cell, under in pairs if NUMBER_LIKE.fullmatch(under))
