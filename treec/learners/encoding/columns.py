"""A table's column as a feature, with a small integer code for each of its values."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from treec.ir import DataError, Feature, Kind, did_you_mean, format_value
from treec.ir.features import EXACT_WHOLE, MISSING_NUMBER_TEXTS, WHOLE_WITH_ZEROS
from treec.learners.arrays import Array
from treec.learners.encoding.codes import MISSING, rank_numbers
from treec.tables.columns import plain

PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
ENDS_IN_ZERO = re.compile(r"[.,][0-9]*[1-9]0+$")


@dataclass(frozen=True)
class Column:
    feature: Feature
    size: int
    """The number of codes, with the missing value's."""
    has_missing: bool
    levels: tuple[Any, ...] = ()
    """The category that each code from 1 stands for. A column of measurements has none."""
    scale: Callable[[], Array] | None = None
    """If the codes are ordered, gives the number that each from 1 stands for. A long scale is not kept in memory."""
    binned: bool = False
    """Whether a code stands for all numbers up to its own, and above the one before."""

    @property
    def name(self) -> str:
        return self.feature.name


def encode_column(
    name: str, cells: "pd.Series[Any]", categorical: bool = False, order: Sequence[Any] | None = None
) -> tuple[Column, Array]:
    """The column, and each row's code. An `order` of `None` leaves it to the cells' type."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        categorical = True
        if order is None and cells.dtype.ordered:
            order = cells.dtype.categories.tolist()
    if not (categorical or order) and cells.dtype.kind in "fiu":
        return _encode_numbers(name, cells.to_numpy(np.float64, na_value=np.nan))
    codes, distinct = _factorize(name, cells)
    kind = _kind_of(list(map(plain, distinct)), categorical or bool(order))
    values: list[Any] = [Feature(name, kind).read(plain(raw, as_text=kind == "category")) for raw in distinct]
    if kind == "number" and not (categorical or order):
        return _encode_numbers(name, np.array([*values, None], np.float64)[codes])
    levels = _in_order(Feature(name, kind), values, order) if order else sorted({*values} - {None})
    code_of = {level: code for code, level in enumerate(levels, 1)}
    codes = np.array([code_of.get(value, MISSING) for value in [*values, None]], np.uint32)[codes]
    feature = Feature(name, kind, tuple(levels) if kind in ("category", "code") else ())
    scale = partial(np.arange, 1.0, len(levels) + 1) if order else None
    return Column(feature, len(levels) + 1, not codes.all(), tuple(levels), scale), codes


def _factorize(name: str, cells: "pd.Series[Any]") -> tuple[Array, list[Any]]:
    try:
        codes, distinct = cells.factorize()
    except (TypeError, NotImplementedError):
        raise DataError(f"{name!r} holds lists or other things that are not values; ignore the column") from None
    return codes, distinct.tolist()


def _kind_of(distinct: list[Any], categorical: bool) -> Kind:
    if distinct and all(isinstance(raw, bool) for raw in distinct):
        return "boolean"
    if not all(isinstance(raw, Real | Decimal) for raw in distinct):
        return "category"
    if categorical and any(map(is_large_whole, distinct)):
        return "category"
    return "code" if categorical and all(abs(raw) < EXACT_WHOLE and raw == int(raw) for raw in distinct) else "number"


def is_large_whole(raw: Any) -> bool:
    """Whether it has digits that a double may lose. A float has none."""
    is_whole = isinstance(raw, int) or (isinstance(raw, Decimal) and raw.is_finite() and raw == int(raw))
    return is_whole and abs(int(raw)) >= EXACT_WHOLE


def _in_order(feature: Feature, values: list[Any], order: Sequence[Any]) -> list[Any]:
    levels = list(dict.fromkeys(level for raw in order if (level := feature.read(raw)) is not None))
    if unlisted := sorted({*values} - {None, *levels}):
        hint = did_you_mean(format_value(unlisted[0]), map(format_value, levels))
        raise DataError(f"{feature.name!r} holds {unlisted[0]!r}, which is not among its ordered levels{hint}")
    return levels


def _encode_numbers(name: str, numbers: Array) -> tuple[Column, Array]:
    codes, count, distinct = rank_numbers(numbers)
    scale = partial(_distinct, numbers) if distinct is None else distinct.copy
    return Column(Feature(name, "number"), count + 1, not codes.all(), scale=scale), codes


def _distinct(numbers: Array) -> Array:
    distinct = np.unique(numbers)
    return distinct[: np.searchsorted(distinct, np.nan)]


def bin_column(column: Column, codes: Array, weights: Array, bins: int) -> tuple[Column, Array]:
    """A column of measurements in bins of about equal weight."""
    assert column.scale
    up_to = np.cumsum(np.bincount(codes, weights, column.size)[1:])
    last = np.arange(column.size - 1)
    if len(last) > bins:
        last = np.unique(np.searchsorted(up_to, np.minimum(up_to[-1] * np.arange(1, bins + 1) / bins, up_to[-1])))
    bin_of = np.concatenate([[MISSING], np.searchsorted(last, np.arange(column.size - 1)) + 1]).astype(np.uint32)
    return replace(column, size=len(last) + 1, scale=column.scale()[last].copy, binned=True), bin_of[codes]


def numbers_if_plain(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Categories read from a text file, as numbers if they all are, so that the code 12 also matches 12.0."""
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return cells
    texts = [str(level) for level in cells.dtype.categories]
    numbers = [float(text) if PLAIN_NUMBER.fullmatch(text) else np.nan for text in texts]
    words = {text.lower() for text, number in zip(texts, numbers, strict=True) if number != number}
    if len(words) == len(texts) or not words <= {*MISSING_NUMBER_TEXTS}:
        return cells
    if spelling_matters({text: number for text, number in zip(texts, numbers, strict=True) if number == number}):
        return cells
    return pd.Series(np.array([*numbers, np.nan])[cells.cat.codes], cells.index)


def spelling_matters(numbers: Mapping[str, float]) -> bool:
    """Whether names would be lost as these numbers: `3.10` is not `3.1`, though `12.0` is `12`."""
    names = {re.sub(f"^{WHOLE_WITH_ZEROS}$", r"\1", text): number for text, number in numbers.items()}
    return len({*names.values()}) < len(names) or any(
        ENDS_IN_ZERO.search(name) or (abs(number) >= EXACT_WHOLE and name.lstrip("+-").isdecimal())
        for name, number in names.items()
    )
