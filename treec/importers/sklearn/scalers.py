"""scikit-learn's scalers, with their own arithmetic in their own order and precision."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn

from treec.importers.columns import Column
from treec.importers.sklearn.matrix import Matrix
from treec.ir import UnsupportedError

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
ROUNDS_ITS_MEAN = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8)
"""Whether `StandardScaler` rounds its mean and scale to the table's precision before it uses them."""


def standard(scaler: Any, matrix: Matrix) -> Matrix:
    matrix = _as_floats(matrix)
    amounts = [scaler.mean_ if scaler.with_mean else None, scaler.scale_]
    if ROUNDS_ITS_MEAN and not matrix.is_sparse:
        amounts = [None if amount is None else amount.astype(matrix.dtype) for amount in amounts]
    return _centre_and_divide(matrix, *amounts)


def robust(scaler: Any, matrix: Matrix) -> Matrix:
    return _centre_and_divide(_as_floats(matrix, scaler.center_), scaler.center_, scaler.scale_)


def max_abs(scaler: Any, matrix: Matrix) -> Matrix:
    return _clip(scaler, _centre_and_divide(_as_floats(matrix, scaler.scale_), None, scaler.scale_), (-1, 1))


def min_max(scaler: Any, matrix: Matrix) -> Matrix:
    stretched = _apply(_as_floats(matrix, scaler.scale_), Column.times, scaler.scale_)
    return _clip(scaler, _apply(stretched, Column.plus, scaler.min_), scaler.feature_range)


def weigh(matrix: Matrix, weight: float) -> Matrix:
    matrix = _as_floats(matrix)
    return _apply(matrix, Column.times, np.ones(len(matrix.columns), matrix.dtype) * weight)


def _as_floats(matrix: Matrix, fitted_array: Any = None) -> Matrix:
    """A table of 32-bit floats is scaled in 32 bits. Most scalers' own arrays show that they were fitted on one."""
    dtype = matrix.dtype
    if dtype is None and fitted_array is not None:
        dtype = fitted_array.dtype
    for column in matrix.columns if dtype is None else ():
        column.input.is_assumed_double = True
    if dtype == np.float16:
        raise UnsupportedError("scaling in 16 bits is not supported; fit on float32 or float64")
    if dtype != SINGLE:
        return Matrix.of(matrix.columns, DOUBLE, matrix.is_sparse)
    return matrix.rounded_to_single()


def _apply(matrix: Matrix, operation: Callable[[Column, float], Column], amounts: Any) -> Matrix:
    # A column that was all missing in training has a NaN amount, and comes out missing.
    columns = [
        column.encode({}, None, None) if np.isnan(amount) else operation(column, float(amount))
        for column, amount in zip(matrix.columns, amounts, strict=True)
    ]
    # A double has over twice a single's digits, so rounding its result equals calculating in 32 bits.
    return _as_floats(matrix._replace(columns=columns))


def _centre_and_divide(matrix: Matrix, centres: Any, divisors: Any) -> Matrix:
    if centres is not None:
        matrix = _apply(matrix, Column.plus, -centres)
    if divisors is None:
        return matrix
    return _apply(matrix, Column.times, 1 / divisors) if matrix.is_sparse else _apply(matrix, Column.over, divisors)


def _clip(scaler: Any, matrix: Matrix, bounds: tuple[float, float]) -> Matrix:
    if not getattr(scaler, "clip", False):
        return matrix
    low, high = np.array(bounds, matrix.dtype).tolist()
    return matrix._replace(columns=[column.clipped(low, high) for column in matrix.columns])
