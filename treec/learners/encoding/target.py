"""The target column: the task that it sets, its classes, and the weights that go with them."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from treec.ir import DataError, Feature, Label, OptionError, UnsupportedError, did_you_mean, format_value
from treec.ir.features import EXACT_WHOLE
from treec.learners.arrays import Array
from treec.learners.encoding.columns import Column, is_large_whole, spelling_matters
from treec.learners.options import Options, implied_task, task_reasons
from treec.notices import notice
from treec.tables.columns import plain
from treec.tables.inference import categories_of
from treec.tables.source import Cells

MAX_CLASSES = 1000
FEW_CLASSES = 10
"""Whole numbers with no more values than this, each met twice on average, are taken for classes."""
LARGEST_TARGET = 1e60
"""Cross-validation raises errors to the fourth power."""


def exact_labels(cells: "pd.Series[Any]", written: Cells | None, options: Options) -> "pd.Series[Any]":
    """The target, as text if it holds classes that doubles would merge or misspell. `written` is a file's text."""
    task = implied_task(options)
    if task == "regression" or not (cells.dtype.kind in "fiu" or infer_dtype(cells) in ("integer", "decimal")):
        return cells
    known = cells.dropna()
    ends = [plain(known.min()), plain(known.max())] if len(known) else []
    if written is None:
        if not any(map(is_large_whole, ends)):
            return cells
        labels = cells.astype("category").cat.rename_categories(Feature("", "category").read)
    else:
        if not task and not any(abs(end) >= EXACT_WHOLE for end in ends):
            return cells
        labels = pd.Series(categories_of(written), cells.index).where(cells.notna())
        firsts = labels.dropna().drop_duplicates()
        if not spelling_matters(dict(zip(map(str, firsts), cells[firsts.index], strict=True))):
            return cells
    return labels if wholes_are_classes(labels.nunique(), len(known), options) else cells


def find_classes(column: Column, rows: int, options: Options) -> tuple[Label, ...]:
    """The label of each of the target's codes from 1, or nothing if the task is regression. Announces a guess."""
    name, task = column.name, implied_task(options)
    if task == "regression" and column.feature.kind not in ("number", "code"):
        raise DataError(f"regression needs numbers, but {name!r} holds {format_value(column.levels[0])!r}")
    labels = list(column.levels)
    if not labels and column.scale and task != "regression" and (task or column.size - 1 <= FEW_CLASSES):
        numbers = column.scale()
        whole = bool(np.all(np.abs(numbers) < EXACT_WHOLE) and np.all(numbers == np.floor(numbers)))
        if options.task is None and len(numbers) > FEW_CLASSES:
            _question_many_classes(name, len(numbers), whole, options)
        if task or (whole and wholes_are_classes(len(numbers), rows, options)):
            labels = (numbers.astype(np.int64) if whole else numbers).tolist()
    classes = () if task == "regression" else tuple(labels)
    if len(classes) > MAX_CLASSES:
        raise UnsupportedError(f"{name!r} has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}")
    if any(isinstance(label, float) and np.isinf(label) for label in classes):
        raise DataError(f"{name!r} holds an infinity, which cannot be a class")
    if task is None:
        notice(_announcement(column, classes))
    return classes


def wholes_are_classes(count: int, rows: int, options: Options) -> bool:
    """For a target with `count` distinct whole numbers in `rows` rows."""
    task = implied_task(options)
    return task == "classification" if task else count <= min(FEW_CLASSES, max(2, rows / 2))


def _question_many_classes(name: str, count: int, whole: bool, options: Options) -> None:
    """An option implies classes, but the target looks like an amount."""
    cause = f"{task_reasons(options)['classification']} is for classes"
    if not whole:
        raise OptionError(f"{cause}, but {name!r} holds amounts; to make each a class, set task to classification")
    notice(f"{cause}, so each of the {count:,} numbers in {name!r} is a class")


def _announcement(column: Column, classes: tuple[Label, ...]) -> str:
    if not classes:
        return f"task: regression, since {column.name!r} holds numbers"
    shown = ", ".join([*map(format_value, sorted(classes)[:5]), *["..."] * (len(classes) > 5)])
    override = "" if column.levels else "; set task to regression if they are amounts"
    count = f"{len(classes)} classes" if len(classes) > 1 else "1 class"
    return f"task: classification, since {column.name!r} holds {count} ({shown}){override}"


def class_weights(requested: Any, classes: tuple[Label, ...], totals: Array) -> Array:
    """The weight of each class, given the weight of its rows."""
    if requested is None:
        return np.ones(len(classes))
    if isinstance(requested, str) and requested == "balanced":
        balanced: Array = totals.sum() / (max(np.count_nonzero(totals), 1) * np.where(totals > 0, totals, 1))
        return balanced
    if not isinstance(requested, Mapping):
        raise OptionError(f"class_weight must be 'balanced' or a weight for each class, not {requested!r}")
    names, weights = [format_value(label) for label in classes], np.ones(len(classes))
    for label, weight in requested.items():
        name = format_value(label.item() if isinstance(label, np.generic) else label)
        if name not in names:
            raise OptionError(f"class_weight names {name!r}, which is not a class{did_you_mean(name, names)}")
        if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
            raise OptionError(f"class_weight for {name!r} must be a number that is at least 0, not {weight!r}")
        weights[names.index(name)] = weight
    return weights
