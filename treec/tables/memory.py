"""Tables that a program already holds: pandas, Polars, Arrow, numpy, and lists and dicts."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from io import IOBase
from typing import Any

import numpy as np
import pyarrow as pa

from treec.ir import DataError
from treec.ir.phrases import counted
from treec.tables.source import Cells, Chunk, Source, is_nameless

NAME = "the table"
NOT_ARROW = ("Object", "Int128", "UInt128")


def memory_source(data: Any, array_names: Sequence[str] = ()) -> Source:
    """`array_names` name the columns of an array, which are otherwise `x0`, `x1` and so on."""
    if is_pandas(data, "DataFrame"):
        data = with_named_bins(data)
        # Columns that pandas numbered itself are as nameless as an array's.
        nameless = array_names and "0" not in array_names and list(data.columns) == list(range(len(array_names)))
        return _whole(array_names if nameless else data.columns, lambda at: _cells(data.iloc[:, at]), len(data))
    if is_pandas(data, "Series"):
        data = data.to_dict()
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if type(data).__module__.startswith("polars.") and hasattr(data, "lazy"):
        frame = data.collect() if hasattr(data, "collect") else data
        return _whole(frame.columns, lambda at: _cells(frame.to_series(at)), len(frame))
    if isinstance(data, IOBase):
        raise DataError("expected a table or a path, not an open file; give its path, or read it with pandas")
    if hasattr(data, "__arrow_c_stream__"):
        return _from_arrow(data)
    if hasattr(data, "toarray"):  # A sparse matrix.
        data = data.toarray()
    if isinstance(data, Iterable) and not hasattr(data, "__array__") and not isinstance(data, bytes):
        data = list(data)
        if data and all(isinstance(row, Mapping) for row in data):
            keys = list({key: None for row in data for key in row})
            return _whole(keys, lambda at: [row.get(keys[at]) for row in data], len(data))
    elif not hasattr(data, "__array__"):
        raise DataError(
            f"expected a path, a data frame, an array, dicts or a dict of columns, not {type(data).__name__}"
        )
    return _from_array(np.array(data, dtype=object) if isinstance(data, list) else np.asanyarray(data), array_names)


def with_named_bins(frame: Any) -> Any:
    """The intervals that `pandas.cut` makes become the categories that they print as."""
    for at, dtype in enumerate(frame.dtypes):
        if is_pandas(getattr(dtype, "categories", None), "IntervalIndex"):
            frame = frame.copy(deep=False)
            frame.isetitem(at, frame.iloc[:, at].cat.rename_categories(str))
    return frame


def is_pandas(data: object, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(data, getattr(sys.modules["pandas"], kind))


def refuse_another_order(name: str, values: Any, table: Any) -> None:
    """pandas would match the rows by label and scikit-learn by position, so either guess would be wrong for someone."""
    if not (is_pandas(values, "Series") and (is_pandas(table, "DataFrame") or is_pandas(table, "Series"))):
        return
    labels, own = table.index, values.index
    if len(own) == len(labels) and not own.equals(labels) and {*own} == {*labels}:
        raise DataError(
            f"{name} has the table's row labels in another order; "
            "match them by label with .loc[table.index], or by position with .to_numpy()"
        )


def arrow_source(name: str, schema: Any, read_batches: Callable[..., Iterable[Any]]) -> Source:
    """A columnar file, of which only the columns in use are read."""
    names = schema.names

    def chunks() -> Iterator[Chunk]:
        start = 1
        for batch in read_batches(columns=source.in_use and [names[at] for at in source.in_use]):
            yield Chunk(partial(column, batch), range(start, start + len(batch)))
            start += len(batch)

    def column(batch: Any, at: int) -> Cells:
        return batch.column(names[at])

    source = Source(name, ["" if is_nameless(each) else each for each in names], chunks())
    return source


def _whole(names: Iterable[object], column: Any, rows: int) -> Source:
    return Source(NAME, [str(name) for name in names], iter([Chunk(column, range(1, rows + 1))]), in_memory=True)


def _from_arrow(data: Any) -> Source:
    try:
        table = pa.table(data)
    except (pa.ArrowException, TypeError) as error:
        raise DataError(f"{NAME} cannot be read as columns: {error}") from None
    return _whole(table.column_names, table.column, len(table))


def _from_mapping(data: Mapping[Any, Any]) -> Source:
    values = list(data.values())
    lengths = {
        len(value) if hasattr(value, "__len__") and not isinstance(value, str | bytes) else None for value in values
    }
    if None in lengths or not values:
        return _whole(data, lambda at: [values[at]], 1)
    if len(lengths) > 1:
        raise DataError(f"{NAME}: the columns differ in length")
    labelled = {name: column for name, column in data.items() if is_pandas(column, "Series")}
    for name, column in labelled.items():
        refuse_another_order(f"the column {name!r}", column, next(iter(labelled.values())))
    return _whole(data, lambda at: _cells(values[at]), len(values[0]))


def _from_array(array: np.ndarray, names: Sequence[str]) -> Source:
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if isinstance(array, np.ma.MaskedArray):
        array = np.where(array.mask, np.array(None), array.data)
    if array.shape == (0,):
        array = array.reshape(0, len(names))
    if array.ndim != 2:
        raise DataError(f"an array needs a row for each record, all of one length, but its shape is {array.shape}")
    if names and array.shape[1] != len(names):
        raise DataError(
            f"the array has {counted(array.shape[1], 'column')}, but needs {len(names)}: {', '.join(names)}"
        )
    return _whole(names or [f"x{at}" for at in range(array.shape[1])], lambda at: np.asarray(array)[:, at], len(array))


def _cells(column: Any) -> Cells:
    if isinstance(column, np.ndarray | pa.Array | pa.ChunkedArray):
        return column
    if is_pandas(column, "Series"):
        try:
            return column.to_numpy() if isinstance(column.dtype, np.dtype) else pa.array(column)
        except (pa.ArrowException, TypeError):  # Sparse, or categories of mixed types.
            return column.to_numpy(object)
    # Polars exports its objects as pointers, and its 128-bit integers as a type that Arrow lacks.
    if hasattr(column, "__arrow_c_stream__") and str(getattr(column, "dtype", "")) not in NOT_ARROW:
        return pa.chunked_array(column)
    return list(column)
