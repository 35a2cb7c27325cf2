"""scikit-learn's encoders and imputer, which put one value in place of another."""

import warnings
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treec.importers.columns import MISSING, Column
from treec.importers.rounding import single
from treec.importers.sklearn.matrix import Matrix
from treec.ir import Categories, UnsupportedError, Value


def impute(imputer: Any, matrix: Matrix) -> Matrix:
    marker = _plain(imputer.missing_values)
    has_floats = matrix.dtype is not None and matrix.dtype.kind == "f"
    dtype = matrix.dtype if has_floats else imputer._fit_dtype
    # numpy compares a table of 32-bit floats with the marker rounded to 32 bits.
    is_rounded = isinstance(marker, float) and np.result_type(dtype, imputer.missing_values) == np.float32
    if is_rounded and single(marker) != marker:
        marker, matrix = single(marker), matrix.rounded_to_single()
    columns = []
    for column, statistic in zip(matrix.columns, imputer.statistics_, strict=True):
        if imputer.missing_values is None:
            column.input.missing_marker = None
        if _plain(statistic) is None and not imputer.keep_empty_features:
            continue  # It was all missing in training, and is dropped.
        fill = _plain(np.array([statistic], dtype=getattr(imputer, "_fill_dtype", object))[0])
        if matrix.is_sparse and fill == 0:
            raise UnsupportedError("filling a sparse matrix with 0 is not supported; impute before encoding")
        if marker is None:
            columns.append(column.fill(fill))
            continue
        if not isinstance(marker, str):
            column.refuse(MISSING)
        columns.append(column.replace(Categories.of([marker]), fill))
    if imputer.add_indicator:
        flags = {} if marker is None else {marker: 1}
        columns += [matrix.columns[i].encode(flags, int(marker is None), 0) for i in imputer.indicator_.features_]
    return Matrix.of(columns, dtype, matrix.is_sparse)


def one_hot(encoder: Any, matrix: Matrix) -> Matrix:
    return _encode(encoder, matrix, encoder._n_features_outs)._replace(is_sparse=encoder.sparse_output)


def ordinal(encoder: Any, matrix: Matrix) -> Matrix:
    return _encode(encoder, matrix, [1] * len(matrix.columns))


def _encode(encoder: Any, matrix: Matrix, widths: Sequence[int]) -> Matrix:
    """Ask the encoder itself, which settles dropped and infrequent categories."""
    strict = encoder.handle_unknown == "error"
    encoded = _encode_all_categories(encoder, with_unseen=not strict)
    columns = []
    for column, known, stop, width in zip(matrix.columns, encoder.categories_, accumulate(widths), widths, strict=True):
        names = [*map(_plain, known)]
        present = [name for name in names if name is not None]
        _note_how_missing_is_written(column, known)
        column.as_category(present)
        if known.dtype == np.float32 and any(name % 1 for name in present):  # So that 0.1 is its category 0.100000001.
            column = column.rounded_to_single()
        if strict:
            column.refuse(~Categories.of(present, missing=None in names))
        for output in range(stop - width, stop):
            span = slice(*encoded.indptr[output : output + 2])
            by_row = dict(zip(encoded.indices[span].tolist(), map(_plain, encoded.data[span]), strict=True))
            other = 0 if strict else by_row.get(encoded.shape[0] - 1, 0)
            rows = range(len(names)) if other != 0 else [row for row in by_row if row < len(names)]
            table = {names[row]: by_row.get(row, 0) for row in rows}
            missing = table.pop(None, other)
            columns.append(column.encode(table, missing, other))
    return Matrix.of(columns, np.dtype(encoder.dtype))


def _encode_all_categories(encoder: Any, with_unseen: bool) -> Any:
    """The output, by column, for rows in which row `n` has each input's category `n`, and a last one has new ones."""
    rows = max(map(len, encoder.categories_))
    table = np.empty((rows + with_unseen, len(encoder.categories_)), dtype=object)
    for index, known in enumerate(encoder.categories_):
        table[:rows, index] = known[0]
        table[: len(known), index] = known
        if with_unseen:
            table[rows, index] = _unseen([name for name in map(_plain, known) if name is not None])
    frame = pd.DataFrame(table, columns=getattr(encoder, "feature_names_in_", None), dtype=object)
    for (name, values), known in zip(list(frame.items()), encoder.categories_, strict=True):
        if known.dtype.kind in "biuf":
            frame[name] = values.astype(float if known.dtype.kind == "f" else np.int64)
    with warnings.catch_warnings(action="ignore"):
        result = encoder.transform(frame)
    return sparse.csc_array(result if sparse.issparse(result) else np.asarray(result, dtype=float))


def _unseen(names: Sequence[Any]) -> Value:
    if all(isinstance(name, str) for name in names):
        return max(names, key=len, default="") + "?"
    if strange := [name for name in names if not isinstance(name, int | float)]:
        raise UnsupportedError(f"categories of type {type(strange[0]).__name__} are not supported; make them text")
    taken = set(names)
    return next(number for number in range(2, len(names) + 3) if number not in taken)


def _note_how_missing_is_written(column: Column, known: Any) -> None:
    """scikit-learn tells `None` from NaN, and treec has one missing value."""
    if not any(name is None for name in known):
        return
    if sum(_plain(name) is None for name in known) > 1 or column.steps:
        raise UnsupportedError(
            f"{column.input.name!r} treats None and NaN differently, and treec has one missing value; "
            "replace None with NaN and fit again"
        )
    column.input.missing_marker = None


def _plain(value: Any) -> Any:
    """A Python value, with `None` for every spelling of missing."""
    if pd.isna(value):
        return None
    return value.item() if isinstance(value, np.generic) and not isinstance(value, np.datetime64) else value
