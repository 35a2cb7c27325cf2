"""A column of cells of any type, as the values that `Feature.read` would give one by one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from treec.ir import DataError, Feature, Value
from treec.tables.numbers import read_plain
from treec.tables.source import CellError, Cells, dictionary_encoded

FEW_CELLS = 50
"""So few that Python reads them faster than Arrow starts."""


class Coded(NamedTuple):
    """Row `i` holds `values[codes[i]]`. Values may repeat, and some may be in no row."""

    codes: np.ndarray
    values: list[Any]

    def first_row(self, code: int) -> int | None:
        rows = np.flatnonzero(self.codes == code)
        return int(rows[0]) if len(rows) else None


Column = np.ndarray | Coded
"""A number feature's values, in any numeric type with NaN for missing, or another feature's coded values."""


def read_column(feature: Feature, cells: Cells, na: Sequence[str] = ()) -> Column:
    if feature.kind == "number" and not na and (numbers := as_numbers(cells)) is not None:
        return numbers
    absent = {*na, *(float(text) for text in na if text.lstrip("-").replace(".", "", 1).isdecimal())}
    column = read_distinct(encode(cells), lambda raw: None if na and raw in absent else feature.read(raw))
    return np.array(column.values, float)[column.codes] if feature.kind == "number" else column


def read_distinct(column: Coded, read: Callable[[Any], Value]) -> Coded:
    values: list[Value] = []
    for code, raw in enumerate(column.values):
        try:
            values.append(read(raw))
        except DataError as error:
            if (row := column.first_row(code)) is not None:
                raise CellError(row, str(error)) from None
            values.append(None)
    return Coded(column.codes, values)


def as_numbers(cells: Cells) -> np.ndarray | None:
    """The cells as they are, or nearly, if their type makes them numbers."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub":
        return cells
    if isinstance(cells, list | np.ndarray):
        with suppress(OverflowError):
            return np.array(cells, float) if {*map(type, cells)} <= {float, int, type(None)} else None
        return None
    if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
        numbers: np.ndarray = cells.to_numpy(zero_copy_only=False)
        return numbers
    # Arrow's own cast from decimals is not correctly rounded.
    if pa.types.is_decimal(cells.type) or pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        return read_plain(cells.cast(pa.large_string()))
    return None


def encode(cells: Cells) -> Coded:
    """The cells' distinct values, as Python's own types."""
    if isinstance(cells, list | np.ndarray):
        typed = isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub"
        if len(cells) <= FEW_CELLS:
            return _one_by_one(cells)
        try:
            cells = pa.array(cells, None if typed else pa.large_string(), from_pandas=True)
        except (pa.ArrowException, TypeError, UnicodeError):
            return _one_by_one(cells)
    try:
        encoded = dictionary_encoded(cells)
    except pa.ArrowNotImplementedError:
        return _one_by_one(cells.to_pylist())
    values, codes = encoded.dictionary.to_pylist(), encoded.indices
    if codes.null_count:
        codes, values = codes.cast(pa.int32()).fill_null(len(values)), [*values, None]
    return Coded(codes.to_numpy(), values)


def _one_by_one(cells: Any) -> Coded:
    code_of: dict[object, int] = {}
    values: list[object] = []
    codes = []
    for cell in cells:
        raw = _plain(cell)
        # The type is part of the key because 1 == True, yet they are different categories.
        code = code_of.setdefault((type(raw), raw if raw.__hash__ else id(raw)), len(values))
        if code == len(values):
            values.append(raw)
        codes.append(code)
    return Coded(np.array(codes, np.intp), values)


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return None if np.isnat(cell) else str(cell)
    if isinstance(cell, np.generic):
        return cell.item()
    return None if type(cell).__name__ in ("NAType", "NaTType") else cell


def values_in(column: Column, rows: slice = slice(None)) -> list[Any]:
    if isinstance(column, Coded):
        return [column.values[code] for code in column.codes[rows].tolist()]
    return [None if number != number else number for number in column[rows].astype(float).tolist()]
