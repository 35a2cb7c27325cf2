"""A column of cells of any type, as the values that `Feature.read` would give one by one."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treec.ir import DataError, Feature, Value
from treec.tables.numbers import read_plain
from treec.tables.source import CellError, Cells, dictionary_encoded

FEW_CELLS = 50
"""So few that Python reads them faster than Arrow starts."""
SECONDS = re.compile(r"(:\d\d:\d\d)(\.\d{6})?")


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
    column = read_distinct(
        encode(cells, feature.kind == "category"), lambda raw: None if na and raw in absent else feature.read(raw)
    )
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


def encode(cells: Cells, as_text: bool = False) -> Coded:
    """The cells' distinct values, each as `plain` gives it."""
    if isinstance(cells, list | np.ndarray):
        typed = isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub"
        if len(cells) <= FEW_CELLS:
            return _one_by_one(cells, as_text)
        try:
            cells = pa.array(cells, None if typed else pa.large_string(), from_pandas=True)
        except (pa.ArrowException, TypeError, UnicodeError):
            return _one_by_one(cells, as_text)
    try:
        encoded = dictionary_encoded(cells)
    except pa.ArrowNotImplementedError:
        return _one_by_one(_python_values(cells, as_text), as_text)
    values, codes = _python_values(encoded.dictionary, as_text), encoded.indices
    if codes.null_count:
        codes, values = codes.cast(pa.int32()).fill_null(len(values)), [*values, None]
    return Coded(codes.to_numpy(), values)


def _python_values(cells: Any, as_text: bool) -> list[Any]:
    if as_text and pa.types.is_floating(cells.type):
        return [plain(number, as_text) for number in cells.to_numpy(zero_copy_only=False)]
    if getattr(cells.type, "unit", None) == "ns":
        return _to_the_nanosecond(cells)
    try:
        values: list[Any] = cells.to_pylist()
    except (ValueError, OverflowError) as error:  # Such as a date after the year 9999.
        raise DataError(f"a column of type {cells.type} holds a value that cannot be read: {error}") from None
    return list(map(plain, values)) if isinstance(cells.type, pa.BaseExtensionType) else values


def _to_the_nanosecond(cells: Any) -> list[Any]:
    """Python's times stop at microseconds, so a finer one becomes text: what they print, and three more digits."""
    counts = cells.cast(pa.int64())
    rests = pa.array(counts.fill_null(0).to_numpy() % 1000)
    if pa.types.is_timestamp(cells.type):
        coarse = pa.timestamp("us", cells.type.tz)
    else:
        coarse = pa.time64("us") if pa.types.is_time(cells.type) else pa.duration("us")
    times = pc.subtract(counts, rests).cast(cells.type).cast(coarse).to_pylist()
    return [_with_digits(time, rest) if rest else time for time, rest in zip(times, rests.to_pylist(), strict=True)]


def _with_digits(time: object, nanoseconds: int) -> str:
    return SECONDS.sub(lambda found: f"{found[1]}{found[2] or '.000000'}{nanoseconds:03}", str(time), count=1)


def _one_by_one(cells: Any, as_text: bool) -> Coded:
    code_of: dict[object, int] = {}
    values: list[object] = []
    codes = []
    for cell in cells:
        raw = plain(cell, as_text)
        # The type is part of the key because 1 == True, yet they are different categories.
        code = code_of.setdefault((type(raw), raw if raw.__hash__ else id(raw)), len(values))
        if code == len(values):
            values.append(raw)
        codes.append(code)
    return Coded(np.array(codes, np.intp), values)


def plain(cell: Any, as_text: bool = False) -> Any:
    """The cell in one of Python's own types. A 32-bit 0.1 is the double that it equals, but `as_text` it is 0.1."""
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return None if np.isnat(cell) else str(cell)
    if isinstance(cell, np.generic):
        return float(str(cell)) if as_text and isinstance(cell, np.float32 | np.float16) else cell.item()
    if isinstance(cell, UUID):
        return str(cell)
    return None if type(cell).__name__ in ("NAType", "NaTType") else cell


def values_in(column: Column, rows: slice = slice(None)) -> list[Any]:
    if isinstance(column, Coded):
        return [column.values[code] for code in column.codes[rows].tolist()]
    return [None if number != number else number for number in column[rows].astype(float).tolist()]
