"""A table in memory, ready to learn from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from treec.ir import DataError, Label, OptionError
from treec.ir.phrases import counted
from treec.learners.arrays import Array
from treec.learners.encoding.codes import MISSING
from treec.learners.encoding.columns import Column, bin_column, encode_column
from treec.learners.encoding.folds import fold_of
from treec.learners.encoding.screening import (
    COUNTS_ROWS,
    HOLDS_DATES,
    counts_rows,
    holds_dates,
    reason_to_leave_out,
    report_left_out,
    report_numbers_as_text,
    screens_counters,
)
from treec.learners.encoding.target import LARGEST_TARGET, class_weights, find_classes
from treec.learners.options import Options, is_list
from treec.notices import notice
from treec.tables.api import Table, read_table


@dataclass(frozen=True)
class Dataset:
    columns: tuple[Column, ...]
    codes: Array
    """A row for each column."""
    classes: tuple[Label, ...]
    target: Array
    """Numbers, or the numbers of classes."""
    weights: Array
    positions: Array
    """Where each row is in the table."""
    folds: Array | None = None

    def __len__(self) -> int:
        return len(self.target)

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    @cached_property
    def most_codes(self) -> int:
        return max(column.size for column in self.columns)

    def take(self, rows: Array) -> "Dataset":
        codes, folds = self.codes.take(rows, axis=1), None if self.folds is None else self.folds[rows]
        return Dataset(
            self.columns, codes, self.classes, self.target[rows], self.weights[rows], self.positions[rows], folds
        )


def role_columns(options: Options) -> list[str]:
    """The columns, other than the target, that are not features."""
    return [name for name in (options.weights, options.folds) if isinstance(name, str)]


def ordered_levels(options: Options) -> dict[str, list[Any]]:
    ordered = {} if options.ordered is None else options.ordered
    if not isinstance(ordered, Mapping) or not all(map(is_list, ordered.values())):
        raise OptionError(f"ordered must map each column to the list of its levels, not {ordered!r}")
    return {str(name): list(levels) for name, levels in ordered.items()}


def declared_categories(options: Options) -> list[str]:
    return [*options.categorical, *ordered_levels(options)]


def encode_table(table: Table, target: str, options: Options) -> Dataset:
    """Rows with no target or no weight are dropped."""
    try:
        column, codes = encode_column(target, table.frame[target], target in options.categorical, order=())
    except DataError as error:
        raise DataError(f"{table.name}: {error}") from None
    labelled = int(np.count_nonzero(codes))
    report_unlabelled(table.name, target, len(codes), labelled)
    labels = find_classes(column, labelled, options)
    classes, weights = tuple(sorted(labels)), _row_weights(table, options, codes != MISSING)
    if classes:
        number_of = {label: number for number, label in enumerate(classes)}
        numbers = np.array([0, *(number_of[label] for label in labels)])[codes]
        weights *= class_weights(options.class_weight, classes, np.bincount(numbers, weights, len(classes)))[numbers]
    else:
        numbers = np.concatenate([[0.0], column.levels or column.scale()])[codes]  # type: ignore[misc]
        if np.abs(numbers).max() > LARGEST_TARGET:
            row = int(np.abs(numbers).argmax())
            raise DataError(f"{table.place(row)}: {target!r} is {numbers[row]}, which is too large to learn from")
    kept = np.flatnonzero(weights)
    if not len(kept):
        raise DataError(f"{table.name}: every row's weight is zero")
    try:
        columns, feature_codes = _encode_features(table.frame, weights, target, options)
    except DataError as error:
        raise DataError(f"{table.name}: {error}") from None
    folds = None if options.folds is None else _assign_folds(table, kept, options.sized_for(len(kept)))
    return Dataset(columns, feature_codes, classes, numbers[kept].astype(np.float64), weights[kept], kept, folds)


def report_unlabelled(table: str, target: str, rows: int, labelled: int) -> None:
    if not labelled:
        raise DataError(f"{table}: no row has a value for {target!r}")
    if labelled < rows:
        notice(f"{table}: dropped {counted(rows - labelled, 'row')} with no {target!r}")


def candidate_names(names: list[str], target: str, options: Options) -> list[str]:
    unused = {target, *role_columns(options), *options.ignore}
    return [name for name in options.features or names if name not in unused]


def is_requested(name: str, options: Options) -> bool:
    """Whether the user named the column as a feature, so that it is not screened."""
    return name in options.features or name in options.categorical or name in (options.ordered or ())


def _encode_features(
    whole: pd.DataFrame, weights: Array, target: str, options: Options
) -> tuple[tuple[Column, ...], Array]:
    """Of the rows that have a weight."""
    names, orders = candidate_names(list(whole.columns), target, options), ordered_levels(options)
    frame = whole if weights.all() else whole[weights > 0]
    columns: list[Column] = []
    all_codes = np.empty((len(names), len(frame)), np.uint32)
    for name in names:
        cells = frame[name]
        if not is_requested(name, options) and holds_dates(cells):
            report_left_out(name, HOLDS_DATES)
            continue
        column, codes = encode_column(name, cells, name in options.categorical, orders.get(name))
        if not is_requested(name, options) and column.size > 1:
            reason = reason_to_leave_out(column, int(np.count_nonzero(codes)))
            if reason or (screens_counters(options, len(whole), len(names)) and counts_rows(whole[name])):
                report_left_out(name, reason or COUNTS_ROWS)
                continue
            report_numbers_as_text(column)
        if options.algorithm == "chaid" and not column.levels and column.size > 1:
            column, codes = bin_column(column, codes, weights[weights > 0], options.bins)
        if options.algorithm in ("c45", "ctree") and column.scale:  # These read the numbers at every level.
            column = replace(column, scale=cache(column.scale))
        all_codes[len(columns)] = codes
        columns.append(column)
    if not columns:
        raise DataError(f"there is no column to predict {target!r} from")
    return tuple(columns), all_codes[: len(columns)]


def for_each_row(table: Table, option: str, value: Any) -> "pd.Series[Any]":
    if isinstance(value, str):
        return table.frame[value]
    if not is_list(value) or np.ndim(value) != 1 or len(value) != len(table.frame):
        raise OptionError(f"{option} must be a column's name, or have a value for each of {len(table.frame):,} rows")
    return value if isinstance(value, pd.Series) else read_table({option: value}).frame[option]


def _row_weights(table: Table, options: Options, labelled: Array) -> Array:
    if options.weights is None:
        return labelled.astype(np.float64)
    cells = for_each_row(table, "weights", options.weights)
    weights = pd.to_numeric(cells.astype(object), errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if len(bad := np.flatnonzero(labelled & ~((weights >= 0) & (weights < LARGEST_TARGET)))):
        raise DataError(f"{table.place(int(bad[0]))}: weights must be numbers from 0 up, not {cells.iloc[bad[0]]}")
    weights = np.where(labelled, weights, 0.0)
    if options.weights_are_counts and 0 < (total := weights.sum()) < 2:  # As counts, they could never be split.
        notice(f"the weights add up to {total:.3g}, but {options.algorithm} counts them as rows; scaled to average 1")
        weights *= np.count_nonzero(weights) / total
    return weights


def _assign_folds(table: Table, rows: Array, options: Options) -> Array:
    """A fold number from 0 for each of these rows."""
    if isinstance(options.folds, Integral):
        if "folds" in options.given and int(options.folds) > len(rows):
            raise OptionError(f"folds is {options.folds}, but there are only {counted(len(rows), 'row')}")
        folds: Array = fold_of(rows, int(options.folds), options.seed)
        return folds
    folds, names = pd.factorize(for_each_row(table, "folds", options.folds).iloc[rows], sort=True)
    if folds.min() < 0:
        raise DataError(f"{table.place(int(rows[folds.argmin()]))}: the row has no fold number")
    if not 2 <= len(names) <= 1000:
        raise OptionError(f"folds must name from 2 to 1000 folds, not {len(names)}")
    return folds
